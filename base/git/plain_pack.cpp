#include "base/git/plain_pack.hpp"

#include <openssl/evp.h>
#include <zlib.h>

#include <array>
#include <memory>

namespace paddock::git {
namespace {

constexpr std::size_t block_bytes = 256 << 10;

// Holds no more than a block, and ends with the SHA-1 of all before it.
class PackFile {
 public:
  explicit PackFile(const File& out) : out_(out) {
    if (!hash_ || EVP_DigestInit(hash_.get(), EVP_sha1()) != 1 || deflateInit(&stream_, Z_BEST_SPEED) != Z_OK)
      throw std::bad_alloc{};
  }
  PackFile(const PackFile&) = delete;
  PackFile& operator=(const PackFile&) = delete;
  ~PackFile() { deflateEnd(&stream_); }

  void begin(std::size_t objects) {
    block_.assign("PACK\0\0\0\2", 8);
    for (const unsigned shift : {24U, 16U, 8U, 0U}) block_ += static_cast<char>(objects >> shift);
  }

  Result<> add(git_object_t type, std::string_view bytes) {
    // The type and the lowest four bits of the size, then seven bits a byte. A high bit says that more follow.
    block_ += static_cast<char>(static_cast<unsigned>(type) << 4U | (bytes.size() & 0xFU));
    for (std::size_t rest = bytes.size() >> 4U; rest > 0; rest >>= 7U) {
      block_.back() = static_cast<char>(static_cast<unsigned char>(block_.back()) | 0x80U);
      block_ += static_cast<char>(rest & 0x7FU);
    }
    deflateReset(&stream_);
    std::array<Bytef, 16 << 10> squeezed;
    for (int code = Z_OK; code != Z_STREAM_END;) {
      const std::string_view piece = bytes.substr(stream_.total_in, block_bytes);
      stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(piece.data()));
      stream_.avail_in = static_cast<uInt>(piece.size());
      stream_.next_out = squeezed.data();
      stream_.avail_out = squeezed.size();
      code = deflate(&stream_, stream_.total_in + piece.size() == bytes.size() ? Z_FINISH : Z_NO_FLUSH);
      if (code < 0) return fail("cannot compress an object: {}", zError(code));
      block_.append(reinterpret_cast<const char*>(squeezed.data()), squeezed.size() - stream_.avail_out);
      if (block_.size() >= block_bytes) TRY(flush());
    }
    return {};
  }

  Result<> finish() {
    TRY(flush());
    std::array<unsigned char, GIT_OID_RAWSZ> digest{};
    EVP_DigestFinal(hash_.get(), digest.data(), nullptr);
    return out_.write({reinterpret_cast<const char*>(digest.data()), digest.size()});
  }

 private:
  Result<> flush() {
    EVP_DigestUpdate(hash_.get(), block_.data(), block_.size());
    auto written = out_.write(block_);
    block_.clear();
    return written;
  }

  const File& out_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  z_stream stream_{};
  std::string block_;
};

}  // namespace

Result<> write_plain_pack(git_repository* repository, std::span<const git_oid> ids, const File& out) {
  Odb objects;
  TRY(check(git_repository_odb(objects.out(), repository)));
  PackFile pack{out};
  pack.begin(ids.size());
  for (const git_oid& id : ids) {
    Handle<git_odb_object, git_odb_object_free> object;
    TRY(check(git_odb_read(object.out(), objects, &id)));
    TRY(pack.add(git_odb_object_type(object),
                 {static_cast<const char*>(git_odb_object_data(object)), git_odb_object_size(object)}));
  }
  return pack.finish();
}

}  // namespace paddock::git
