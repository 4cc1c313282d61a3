/* Stands in for the four functions of Windows with which driver.ps1 swaps its standard input. A handle is a descriptor. */
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

enum { STD_INPUT_HANDLE = -10, HANDLE_FLAG_INHERIT = 1, OPEN_EXISTING = 3 };

intptr_t GetStdHandle(int which) { return which == STD_INPUT_HANDLE ? fcntl(0, F_DUPFD_CLOEXEC, 3) : -1; }

int SetStdHandle(int which, intptr_t handle) { return which == STD_INPUT_HANDLE && dup2(handle, 0) == 0; }

int SetHandleInformation(intptr_t handle, int mask, int flags) {
  return mask == HANDLE_FLAG_INHERIT && fcntl(handle, F_SETFD, flags ? 0 : FD_CLOEXEC) == 0;
}

intptr_t CreateFileW(const uint16_t *name, unsigned access, int share, void *security, int mode) {
  int isNul = name[0] == 'N' && name[1] == 'U' && name[2] == 'L' && name[3] == 0;
  return isNul && mode == OPEN_EXISTING ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
}
