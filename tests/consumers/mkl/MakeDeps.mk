include ../../conandeps.mk

CPPFLAGS += $(addprefix -I,$(CONAN_INCLUDE_DIRS)) $(addprefix -D,$(CONAN_DEFINES))
LIBS := $(addprefix -L,$(CONAN_LIB_DIRS)) $(addprefix -l,$(CONAN_LIBS) $(CONAN_SYSTEM_LIBS))

all: program libplugin.so
domains.o: CFLAGS += -fPIC
libinner.a: domains.o
	$(AR) rcs $@ $<
program: program.c libinner.a
	$(CC) $(CPPFLAGS) $(LDFLAGS) $(CONAN_EXELINKFLAGS) -o $@ $^ $(LIBS)
libplugin.so: domains.o
	$(CC) $(LDFLAGS) $(CONAN_SHAREDLINKFLAGS) -shared -o $@ $< $(LIBS)
