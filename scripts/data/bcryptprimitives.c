/* Gives Wine 8 the one function of bcryptprimitives.dll that Rust's std imports. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T length) {
    return length <= MAXDWORD && RtlGenRandom(data, (ULONG)length);
}
