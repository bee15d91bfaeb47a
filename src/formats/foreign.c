#include "formats/foreign.h"

#include "base/compiler.h"
#include "base/file.h"
#include "formats/gguf.h"

#define AS_SAFETENSORS "save the model with Transformers' save_pretrained, which writes model.safetensors"
#define NEMO_VERSIONS                                                                                        \
    "use the model's Hugging Face folder, or a GGUF file of it from parakeet.cpp or NeMo-Speech.cpp"
#define OTHER_LAYOUT                                                                                         \
    ", whose layout steno does not read; `steno models list` names the versions that it does read"
#define ORIGINAL "use the Hugging Face model that it was converted from"

typedef struct signature {
    size_t offset;
    const char *bytes;
    const char *sentence;
} signature;

static const char *match(steno_cursor file, const signature *signatures, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        steno_cursor at = file;
        steno_cursor_take(&at, signatures[i].offset);
        if (steno_cursor_sees(at, signatures[i].bytes))
            return signatures[i].sentence;
    }
    return NULL;
}

/* Past a byte-order mark and a few blank lines. */
static steno_cursor text_start(steno_cursor file)
{
    steno_cursor_skip(&file, STENO_BYTE_ORDER_MARK);
    for (int i = 0; i < 256 && file.left > 0 && (*file.at == ' ' || *file.at == '\r' || *file.at == '\n');
         i++)
        steno_cursor_take(&file, 1);
    return file;
}

const char *steno_foreign_placeholder(steno_cursor file)
{
    static const char page[] =
        "it is a web page, saved in place of the file; download the file by its direct link";
    static const char refusal[] =
        "it is a server's error message, saved in place of the file; check the link and download it again";
    static const signature signatures[] = {
        {0, "version https://git-lfs",
         "it is a Git LFS pointer, not the file itself; run 'git lfs pull' in its folder"},
        {0, "<!", page},
        {0, "<html", page},
        {0, "<HTML", page},
        {0, "<?xml", refusal},
        {0, "{\"error\"", refusal},
        {0, "Entry not found", refusal},
        {0, "Invalid username", refusal},
    };
    if (file.left == 0)
        return "it is empty; download or copy it again";
    if (file.left >= sizeof(uint64_t) && steno_load_u64(file.at) == 0)
        return "it starts with zeros, as an unfinished download does; download it again";
    return match(text_start(file), signatures, STENO_COUNT(signatures));
}

const char *steno_foreign_file(steno_cursor file)
{
    static const char media[] = "it is an audio or video file, not a model; give it as the input instead";
    static const signature signatures[] = {
        {0, "PK\x03\x04",
         "it is a zip archive, such as a PyTorch checkpoint (.pt, .bin), which steno does not read; use the "
         "model's safetensors, GGUF or ggml version"},
        {0, "\x80\x02", "it is a PyTorch pickle, which steno does not read; " AS_SAFETENSORS},
        {6, "WhisperSpec",
         "it is a CTranslate2 (faster-whisper) model, which steno does not read; " ORIGINAL},
        {257, "ustar",
         "it is a tar archive, such as a .nemo checkpoint, which steno does not read; " NEMO_VERSIONS},
        {0, "\x1F\x8B",
         "it is a gzip archive, such as a .nemo checkpoint, which steno does not read; unpack it, "
         "or " NEMO_VERSIONS},
        {0, "RIFF", media},
        {0, "RF64", media},
        {0, "FORM", media},
        {0, "caff", media},
        {0, "fLaC", media},
        {0, "OggS", media},
        {0, "ID3", media},
        {0, "#!AMR", media},
        {4, "ftyp", media},
        {0, "\x1A\x45\xDF\xA3", media}, /* Matroska, WebM */
    };
    const char *sentence = steno_foreign_placeholder(file);
    if (!sentence)
        sentence = match(file, signatures, STENO_COUNT(signatures));
    if (!sentence && file.left > 1 && file.at[0] == 0xFF && file.at[1] >= 0xE0 && file.at[1] < 0xFE)
        sentence = media; /* the sync word of MP3 and AAC frames */
    if (!sentence && steno_cursor_sees(text_start(file), "{"))
        sentence = "it is JSON, not a model's weights; if it belongs to a model's folder, give the folder";
    return sentence;
}

const char *steno_foreign_gguf(const steno_checkpoint *checkpoint)
{
    static const char unknown[] = "it is another program's GGUF file" OTHER_LAYOUT;
    static const struct {
        const char *architecture, *key, *sentence;
    } clues[] = {
        {"parakeet", "parakeet.d_model", "it is CrispASR's GGUF file" OTHER_LAYOUT},
        {"parakeet", "stt.parakeet.encoder.d_model", "it is transcribe.cpp's GGUF file" OTHER_LAYOUT},
        {"nemo", STENO_GGUF_ARCHITECTURE, "it is a GGUF file from before NeMo-Speech.cpp 0.1" OTHER_LAYOUT},
        {"parakeet", STENO_GGUF_ARCHITECTURE, unknown},
        {"nemotron", STENO_GGUF_ARCHITECTURE, unknown},
        {"whisper", STENO_GGUF_ARCHITECTURE, unknown},
    };
    if (checkpoint->format != STENO_FORMAT_GGUF || json_object_get(checkpoint->keys, STENO_GGUF_LAYOUT))
        return NULL;
    for (size_t i = 0; i < STENO_COUNT(clues); i++)
        if (strcmp(checkpoint->architecture, clues[i].architecture) == 0 &&
            json_object_get(checkpoint->keys, clues[i].key))
            return clues[i].sentence;
    return NULL;
}

const char *steno_foreign_folder(const char *path)
{
    static const char pickled[] =
        "its weights are in pytorch_model.bin, a pickle that steno does not read; " AS_SAFETENSORS;
    static const char single[] =
        "it is not a Hugging Face model folder; give the path of the model file within it";
    static const struct {
        const char *start, *ending, *sentence;
    } clues[] = {
        {"adapter_config.json", "",
         "it holds a LoRA adapter, not a whole model; merge the adapter into its base model, and save that"},
        {"", ".safetensors",
         "it has no model.safetensors, nor an index of shards; give the path of the .safetensors file to "
         "use"},
        {"pytorch_model", ".bin", pickled},
        {"model.bin", "",
         "it holds a CTranslate2 (faster-whisper) model.bin, which steno does not read; " ORIGINAL},
        {"", ".gguf", single},
        {"ggml", ".bin", single},
        {"", ".nemo", "it holds a .nemo checkpoint, which steno does not read; " NEMO_VERSIONS},
        {"", ".pt",
         "it holds a PyTorch .pt checkpoint, which steno does not read; use the model's safetensors, GGUF or "
         "ggml version"},
        {"snapshots", "",
         "it is a model's place in the Hugging Face cache; give one of the folders in its snapshots folder"},
    };
    steno_folder_listing names;
    const char *sentence = NULL;
    if (steno_folder_list(&names, path, NULL) != STENO_OK)
        return "its files cannot be listed; check the folder's permissions";
    for (size_t clue = 0; clue < STENO_COUNT(clues) && !sentence; clue++)
        for (size_t i = 0; i < names.count; i++)
            if (strncmp(names.items[i], clues[clue].start, strlen(clues[clue].start)) == 0 &&
                steno_ends_with(names.items[i], clues[clue].ending))
                sentence = clues[clue].sentence;
    steno_folder_listing_free(&names);
    return sentence ? sentence
                    : "it is a folder with no model.safetensors; give a Hugging Face model's folder, or a "
                      "model file";
}
