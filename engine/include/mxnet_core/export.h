#pragma once

#if defined(MXNET_CORE_STATIC)
#define MXNET_CORE_API
#elif !defined(_WIN32)
#define MXNET_CORE_API __attribute__((visibility("default")))
#elif defined(MXNET_CORE_BUILDING)
#define MXNET_CORE_API __declspec(dllexport)
#else
#define MXNET_CORE_API __declspec(dllimport)
#endif
