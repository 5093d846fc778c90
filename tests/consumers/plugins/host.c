// Knows nothing of MKL. Each argument is a plugin to open and call, `close` or `fork`.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int (*work)(void);
static pthread_barrier_t both;

// Calls the plugin, and ends only once that is closed.
static void* outlive(void* unused) {
  work();
  pthread_barrier_wait(&both);
  pthread_barrier_wait(&both);
  return unused;
}

int main(int argc, char** argv) {
  void* plugin = NULL;
  pthread_barrier_init(&both, NULL, 2);
  for (int i = 1; i < argc; ++i) {
    if (plugin && !strcmp(argv[i], "close")) {
      pthread_t thread;
      pthread_create(&thread, NULL, outlive, NULL);
      pthread_barrier_wait(&both);
      const int failed = dlclose(plugin);
      // The threads spin for a while in the runtime's code.
      usleep(300000);
      pthread_barrier_wait(&both);
      pthread_join(thread, NULL);
      puts(failed ? dlerror() : "closed");
    } else if (work && !strcmp(argv[i], "fork")) {
      int status = 0;
      if (!fork()) {
        alarm(10);
        _exit(work());
      }
      wait(&status);
      puts(WIFSIGNALED(status) ? "child hung" : status ? "child wrong" : "child right");
    } else {
      plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
      if (!plugin) return puts(dlerror());
      work = (int (*)(void))dlsym(plugin, "work");
      puts(work() ? "wrong" : "right");
    }
    (void)fflush(stdout);
  }
  return 0;
}
