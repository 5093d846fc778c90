// Microsoft's headers have this inline, so no DLL exports it. libc++ calls it as a built-in.
extern "C" float _hypotf(float x, float y);
extern "C" float hypotf(float x, float y) { return _hypotf(x, y); }
