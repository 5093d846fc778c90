# Runs Arm programs under qemu, with the cross compiler's C library.
execute_process(COMMAND aarch64-linux-gnu-gcc -print-file-name=ld-linux-aarch64.so.1
                OUTPUT_VARIABLE loader OUTPUT_STRIP_TRAILING_WHITESPACE)
get_filename_component(sysroot "${loader}/../.." ABSOLUTE)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L "${sysroot}")
