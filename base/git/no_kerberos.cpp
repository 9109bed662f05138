#include <git2/errors.h>

// Takes the place of libgit2's Negotiate authentication, for which we have no credentials, as a build without it does.
// Its seven shared libraries would be loaded for every job.
extern "C" int git_http_auth_negotiate(void** context, const void* /*url*/) {
  *context = nullptr;
  return GIT_PASSTHROUGH;
}
