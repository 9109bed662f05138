#include "base/system/code_pages.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

namespace paddock {

void give_back_code_pages() {
  const auto give_back = [](dl_phdr_info* object, std::size_t /*size*/, void* /*unused*/) {
    for (const auto& segment : std::span{object->dlpi_phdr, object->dlpi_phnum}) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
      const auto start = object->dlpi_addr + segment.p_vaddr;
      const auto within_page = start % ::getpagesize();
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      ::madvise(reinterpret_cast<void*>(start - within_page), segment.p_memsz + within_page, MADV_DONTNEED);
    }
    return 0;
  };
  ::dl_iterate_phdr(give_back, nullptr);
}

}  // namespace paddock
