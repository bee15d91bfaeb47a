/* Puts the small models into a folder, for the tests of whole programs in tests/app/faults. */
#include "faults/small_models.h"

#include <unistd.h>

int main(int count, char **arguments)
{
    if (count != 2 || chdir(arguments[1]) != 0)
        return 2;
    small_whisper_write("whisper.gguf");
    small_conformer_write("parakeet.gguf", SMALL_TDT);
    small_conformer_write("nemotron.gguf", SMALL_NEMOTRON);
    return 0;
}
