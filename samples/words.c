/* The walk-through's slow program: it counts how often each word of a made-up text occurs. */
#include <stdio.h>
#include <stdlib.h>

enum {
    BUCKETS = 4096,
    WORD_LETTERS = 8,
    VOCABULARY = 12000,
    WORDS = 1500000
};

#define SEPARATE static __attribute__((noinline))

struct word {
    char text[WORD_LETTERS];
    long count;
    struct word *next;
};

SEPARATE unsigned hash(const char *text)
{
    unsigned sum = 0;
    for (int i = 0; i < WORD_LETTERS; i++)
        sum = sum + (unsigned char)text[i];
    return sum % BUCKETS;
}

SEPARATE struct word *find(struct word *word, const char *text)
{
    while (word && __builtin_memcmp(word->text, text, WORD_LETTERS) != 0)
        word = word->next;
    return word;
}

/* Says whether the word is new. */
SEPARATE int tally(struct word **table, struct word *spare)
{
    struct word **bucket = &table[hash(spare->text)], *word = find(*bucket, spare->text);
    if (word) {
        word->count++;
        return 0;
    }
    spare->next = *bucket;
    *bucket = spare;
    return 1;
}

SEPARATE void read_word(unsigned long *state, char *text)
{
    *state = *state * 6364136223846793005UL + 1;
    unsigned long letters = (*state >> 33) % VOCABULARY * 0x9e3779b97f4a7c15UL;
    for (int i = 0; i < WORD_LETTERS; i++, letters /= 26)
        text[i] = (char)('a' + letters % 26);
}

int main()
{
    struct word **table = calloc(BUCKETS, sizeof *table);
    struct word *words = calloc(VOCABULARY + 1, sizeof *words);
    unsigned long state = 1;
    int distinct = 0;
    for (long i = 0; table && words && i < WORDS; i++) {
        read_word(&state, words[distinct].text);
        distinct += tally(table, &words[distinct]);
    }
    printf("%d distinct words\n", distinct);
    return 0;
}
