/*
 * A YAML document being written. Nodes are numbers, and 0 is none: putting it does nothing, which
 * is how a key is left out. A failed allocation is remembered, and document_finish() reports it.
 */
#ifndef CAPTURE_DOCUMENT_H
#define CAPTURE_DOCUMENT_H

#include <yaml.h>

#include "base/text.h"

enum layout { BLOCK, FLOW };

struct document {
	yaml_document_t yaml;
	bool failed;
};

/* The first node that is made is the root. */
void document_begin(struct document *document);
int document_finish(struct document *document, struct text *out);

int new_map(struct document *document, enum layout layout);
int new_list(struct document *document, enum layout layout);
int new_bytes(struct document *document, const char *text, size_t len); /* UTF-8; stays text */
int new_text(struct document *document, const char *text); /* none for NULL */
PRINTF(2, 3) int new_word(struct document *document, const char *format, ...); /* a number, null */

void put(struct document *document, int map, const char *key, int value);
void put_pair(struct document *document, int map, int key, int value);
void append(struct document *document, int list, int value);

/* @node, or none if it is a mapping or a list with nothing in it. */
int unless_empty(struct document *document, int node);
bool same_nodes(struct document *document, int a, int b);

#endif
