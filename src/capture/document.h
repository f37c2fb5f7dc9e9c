/*
 * A YAML document that is being written. A node is a number. Adding NO_NODE to a mapping or a list
 * does nothing, which is how a key is left out. A failed allocation is remembered, and
 * document_finish() reports it.
 */
#ifndef CAPTURE_DOCUMENT_H
#define CAPTURE_DOCUMENT_H

#include <yaml.h>

#include "base/text.h"

#define NO_NODE 0

/* YAML's two ways to write a mapping or a list: an entry on each line, or inside brackets. */
enum document_style { STYLE_BLOCK, STYLE_FLOW };

struct document {
	yaml_document_t yaml;
	bool failed;
};

/* The first node that is made after this becomes the root. */
void document_begin(struct document *document);

/* Appends the document to @out, and frees the document. Returns 0 or -ENOMEM. */
int document_finish(struct document *document, struct text *out);

int document_map(struct document *document, enum document_style style);
int document_list(struct document *document, enum document_style style);

/* These make text from UTF-8, in quotes if it could be read as anything other than text. */
int document_bytes(struct document *document, const char *text, size_t len);
int document_text(struct document *document, const char *text); /* NO_NODE for NULL */

/* These make scalars without quotes. */
PRINTF(2, 3) int document_plain(struct document *document, const char *format, ...);
int document_number(struct document *document, uint64_t number);
int document_bool(struct document *document, bool value);
int document_null(struct document *document);

void document_put(struct document *document, int map, const char *key, int value);
void document_put_numbered(struct document *document, int map, uint32_t key, int value);
void document_append(struct document *document, int list, int value);

/* Returns @node, or NO_NODE if it is a mapping or a list with nothing in it. */
int document_unless_empty(struct document *document, int node);

/* Whether two nodes have the same content. NO_NODE equals nothing, not even itself. */
bool document_equal(struct document *document, int first, int second);

#endif
