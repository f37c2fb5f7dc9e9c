/*
 * As much of TOML as it takes to edit a file in place: where each table and each key stands, and
 * its full name. Values are delimited but not checked, since containerd judges the file afterwards.
 * The TOML libraries for C keep neither positions nor comments.
 */
#ifndef CRI_TOML_H
#define CRI_TOML_H

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

#define TOML_DEPTH_MAX 32 /* of arrays and inline tables within each other */
#define TOML_NAME_MAX 1024 /* bytes in a full name */
#define TOML_ENTRIES_MAX 65536

enum toml_kind {
	TOML_HEADER, /* [name] */
	TOML_ARRAY_HEADER, /* [[name]] */
	TOML_INLINE_TABLE, /* name = {...}; each key within it is an entry too */
	TOML_VALUE, /* any other name = value */
};

struct toml_entry {
	enum toml_kind kind;
	/* The full name, in one spelling: no spaces, and double quotes only where needed. */
	char *name;
	size_t header_len; /* how much of the name comes from the header above the entry */
	struct place place;
	/* Offsets in the text. The statement is whole lines, with the newline at their end. */
	size_t start, end, value_start, value_end;
};

struct toml {
	const char *text;
	VEC(struct toml_entry) entries; /* in the order of the text */
};

/* @file and @text must outlive @toml, which starts as { 0 }. */
int toml_scan(struct toml *toml, const char *file, const char *text, struct rdmasim_error *err);
void toml_free_auto(struct toml *toml);

/* Finds the entry whose name is @table and then @key, or only @key if @table is empty. */
const struct toml_entry *toml_find(const struct toml *toml, const char *table, const char *key);

/* Returns the rest of the entry's name if it is within @table, and otherwise NULL. */
const char *toml_name_within(const struct toml_entry *entry, const char *table);

/* Appends the entry's value as it is written. */
int toml_put_value(struct text *out, const struct toml *toml, const struct toml_entry *entry);

/* Appends the text of a value that is a string of one line without escapes, and refuses others. */
int toml_get_string(const struct toml *toml, const struct toml_entry *entry, struct text *out,
		    struct rdmasim_error *err);

/* Appends @len bytes of @key as one part of a name, in the spelling of struct toml_entry. */
int toml_put_key(struct text *out, const char *key, size_t len);

#endif
