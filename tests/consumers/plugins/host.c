// Knows nothing of MKL. Each argument is a plugin to open and call, `close` or `fork`.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  void* plugin = NULL;
  int (*work)(void) = NULL;
  const char* file = NULL;
  for (int i = 1; i < argc; ++i) {
    if (plugin && !strcmp(argv[i], "close")) {
      dlclose(plugin);
      // The threads spin for a while in the runtime's code.
      usleep(300000);
      puts(dlopen(file, RTLD_NOW | RTLD_NOLOAD) ? "kept" : "unloaded");
    } else if (work && !strcmp(argv[i], "fork")) {
      int status = 0;
      if (!fork()) {
        alarm(10);
        _exit(work());
      }
      wait(&status);
      puts(WIFSIGNALED(status) ? "child hung" : status ? "child wrong" : "child right");
    } else {
      plugin = dlopen(file = argv[i], RTLD_NOW | RTLD_LOCAL);
      if (!plugin) return puts(dlerror());
      work = (int (*)(void))dlsym(plugin, "work");
      puts(work() ? "wrong" : "right");
    }
    (void)fflush(stdout);
  }
  return 0;
}
