#pragma once

// Each job's steps run in a worker, a process of this program within the job's sandbox. Its standard output is the
// job's log. On descriptor 3 it speaks the server's protocol with the runner: it gets Assign, Cancel and Answer, and
// sends Call and, last, Finish.
namespace paddock::host {

inline constexpr const char* worker_argument = "--job-worker";
inline constexpr const char* sandboxed_worker_argument = "--sandboxed-job-worker";
inline constexpr int nobody = 65534;  // The user that a root runner's sandboxed jobs become.
inline constexpr int control_descriptor = 3;

// The worker's main function.
int run_worker(bool in_sandbox);
// The first process of any container: it becomes the program that the file describes, or the job's second worker.
int run_in_container(const char* program_file);

}  // namespace paddock::host
