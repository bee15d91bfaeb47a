#include "base/cpu.h"

#include "base/compiler.h"
#include "base/windows/win32.h"

int steno_cpu_usable_cores(void)
{
    DWORD_PTR allowed, present;
    int cores = 0;
    /* The masks cover one group of at most 64 processors, so they count only if they rule some out. */
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed != present) {
        for (; allowed; allowed &= allowed - 1)
            cores++;
    } else {
        cores = (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    }
    return STENO_MAX(cores, 1);
}
