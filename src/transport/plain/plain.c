/*
 * Mirrors. A refresh reads the whole tree, checks that nothing foreign is in the way, and only then
 * writes what differs. Links go first and come last, so one never leads to half a directory.
 */
#include "transport/plain/plain.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/vec.h"
#include "transport/plain/manifest.h"

#define TEMPORARY_NAME ".rdmasim-new"
#define INSPECTED_SIZE_MAX (1 << 20) /* more than any file of a tree holds */

struct update {
	struct written *written;
	enum written_type type;
	mode_t mode;
	struct text content;
};

struct mirror {
	struct mirror_options options;
	char *path; /* of the tree's directory */
	int dir;
	bool made_dir;
	struct call call;
	uint64_t root;
	struct map manifest;

	/* For the refresh that is under way. */
	struct tree_visitor visitor;
	struct text at, content;
	VEC(struct update) changes;
};

static int want(struct mirror *mirror, enum written_type type, mode_t mode, int error)
{
	struct written *written = manifest_entry(&mirror->manifest, mirror->at.data);
	struct update change = { written, type, mode, { 0 } };

	if (!written)
		return -ENOMEM;
	if (error && !written->failing)
		mirror->options.left_out(mirror->options.data, written->path, error);
	written->failing = error;
	written->wanted = !error;
	if (error ||
	    (written->type == type &&
	     written->hash == hash_bytes(mirror->content.data, mirror->content.len)))
		return 0;
	if (text_append(&change.content, text_string(&mirror->content), mirror->content.len) < 0 ||
	    vec_push(&mirror->changes, change) < 0) {
		text_free(&change.content);
		return -ENOMEM;
	}
	return 0;
}

static int stop_at_first(struct tree_visitor *visitor, const char *name,
			 const struct tree_node *node)
{
	return 1;
}

static int visit(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	struct mirror *mirror = container_of(visitor, struct mirror, visitor);
	struct tree *tree = mirror->options.tree;
	size_t len = mirror->at.len;
	int ret = text_printf(&mirror->at, "%s%s", len ? "/" : "", name), error;

	text_truncate(&mirror->content, 0);
	if (ret == 0 && S_ISDIR(node->mode)) {
		error = tree->ops->list(tree, &mirror->call, node->id,
					&(struct tree_visitor){ stop_at_first });
		ret = want(mirror, WRITTEN_DIRECTORY, node->mode, MIN(error, 0));
		if (ret == 0 && error > 0)
			ret = tree->ops->list(tree, &mirror->call, node->id, visitor);
	} else if (ret == 0 && S_ISLNK(node->mode)) {
		ret = tree->ops->readlink(tree, &mirror->call, node->id, &mirror->content) ?:
			want(mirror, WRITTEN_LINK, 0, 0);
	} else if (ret == 0) {
		error = tree->ops->content(tree, &mirror->call, node->id, &mirror->content);
		ret = want(mirror, WRITTEN_FILE, node->mode, error);
	}
	text_truncate(&mirror->at, len);
	return ret;
}

/* What is on disk at @path, and the hash of its content. */
static enum written_type inspect(const struct mirror *mirror, const char *path, uint64_t *hash)
{
	AUTO(text_free) struct text content = { 0 };
	AUTO(close) int fd = -1;
	char block[PATH_MAX];
	struct stat status;
	ssize_t got;

	if (fstatat(mirror->dir, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return WRITTEN_NOTHING;
	if (S_ISLNK(status.st_mode) &&
	    (got = readlinkat(mirror->dir, path, block, sizeof(block))) > 0)
		text_append(&content, block, got);
	if (S_ISREG(status.st_mode))
		fd = openat(mirror->dir, path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0)
		text_read(&content, fd, INSPECTED_SIZE_MAX);
	*hash = hash_bytes(content.data, content.len);
	if (S_ISDIR(status.st_mode))
		return WRITTEN_DIRECTORY;
	return S_ISLNK(status.st_mode) ? WRITTEN_LINK : WRITTEN_FILE;
}

/* An earlier run's entry stays ours only if it is still as that run left it. */
static void verify_inherited(struct mirror *mirror, bool exact)
{
	map_each(slot, &mirror->manifest) {
		struct written *written = slot->value;
		uint64_t hash = 0;

		if (inspect(mirror, written->path, &hash) != written->type ||
		    (exact && hash != written->hash))
			written->type = WRITTEN_NOTHING;
		written->hash = hash;
	}
}

static int check_way_is_clear(struct mirror *mirror, struct rdmasim_error *err)
{
	vec_each(change, &mirror->changes) {
		enum written_type found;
		uint64_t hash;

		if (change->written->type != WRITTEN_NOTHING)
			continue;
		found = inspect(mirror, change->written->path, &hash);
		/* Someone else's directory is used, and stays theirs. */
		if (found == WRITTEN_DIRECTORY && change->type == found)
			change->type = WRITTEN_NOTHING;
		else if (found != WRITTEN_NOTHING)
			return error_set(err, -EEXIST,
					 "%s/%s is in the way: rdmasim did not write it, or it has "
					 "been changed",
					 mirror->path, change->written->path);
	}
	return 0;
}

static int replace(const struct mirror *mirror, const char *path, enum written_type type,
		   mode_t mode, const struct text *content)
{
	AUTO(close) int fd = -1;

	if (type == WRITTEN_DIRECTORY)
		return mkdirat(mirror->dir, path, 0755) < 0 ? last_error() : 0;
	if (type == WRITTEN_LINK) {
		if (symlinkat(text_string(content), mirror->dir, TEMPORARY_NAME) < 0)
			return last_error();
	} else {
		fd = openat(mirror->dir, TEMPORARY_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			    (mode & 0666) | 0600);
		errno = ENOSPC;
		if (fd < 0 ||
		    write(fd, text_string(content), content->len) != (ssize_t)content->len)
			return last_error();
	}
	return renameat(mirror->dir, TEMPORARY_NAME, mirror->dir, path) < 0 ? last_error() : 0;
}

static int save_manifest(struct mirror *mirror, bool exact)
{
	AUTO(text_free) struct text text = { 0 };

	unlinkat(mirror->dir, TEMPORARY_NAME, 0);
	return manifest_format(&mirror->manifest, exact, &text) ?:
		replace(mirror, MANIFEST_NAME, WRITTEN_FILE, 0644, &text);
}

static int links_then_deepest(const void *a, const void *b)
{
	const struct written *left = *(struct written *const *)a;
	const struct written *right = *(struct written *const *)b;

	if ((left->type == WRITTEN_LINK) != (right->type == WRITTEN_LINK))
		return left->type == WRITTEN_LINK ? -1 : 1;
	return strcmp(right->path, left->path);
}

static void remove_unwanted(struct mirror *mirror)
{
	VEC(struct written *) gone = { 0 };

	vec_each(change, &mirror->changes)
		if (change->type != change->written->type)
			change->written->wanted = false;
	map_each(slot, &mirror->manifest) {
		struct written *written = slot->value;

		if (!written->wanted && written->type != WRITTEN_NOTHING)
			vec_push(&gone, written);
	}
	if (gone.len)
		qsort(gone.items, gone.len, vec_item_size(&gone), links_then_deepest);
	vec_each(each, &gone) {
		unlinkat(mirror->dir, (*each)->path,
			 (*each)->type == WRITTEN_DIRECTORY ? AT_REMOVEDIR : 0);
		(*each)->type = WRITTEN_NOTHING;
	}
	vec_free(&gone);
}

/* The manifest is ahead of the files, so that what a killed run leaves is known to the next. */
static int apply(struct mirror *mirror, struct rdmasim_error *err)
{
	bool grows = false;
	int ret;

	remove_unwanted(mirror);
	vec_each(change, &mirror->changes) {
		grows |= change->written->type != change->type;
		change->written->type = change->type;
	}
	ret = grows ? save_manifest(mirror, false) : 0;
	if (ret < 0)
		return error_set(err, ret, "cannot write in %s: %s", mirror->path, strerror(-ret));
	for (int links = 0; links < 2; links++) {
		vec_each(change, &mirror->changes) {
			struct written *written = change->written;

			if (change->type == WRITTEN_NOTHING ||
			    (change->type == WRITTEN_LINK) != links)
				continue;
			ret = replace(mirror, written->path, change->type, change->mode,
				      &change->content);
			if (ret < 0) {
				unlinkat(mirror->dir, TEMPORARY_NAME, 0);
				return error_set(err, ret, "cannot write %s/%s: %s", mirror->path,
						 written->path, strerror(-ret));
			}
			written->hash = hash_bytes(change->content.data, change->content.len);
		}
	}
	return 0;
}

static void want_nothing(struct mirror *mirror)
{
	vec_each(change, &mirror->changes)
		text_free(&change->content);
	vec_free(&mirror->changes);
	map_each(slot, &mirror->manifest)
		((struct written *)slot->value)->wanted = false;
}

static int plan(struct mirror *mirror, struct rdmasim_error *err)
{
	struct tree *tree = mirror->options.tree;

	want_nothing(mirror);
	if (tree->ops->list(tree, &mirror->call, mirror->root, &mirror->visitor) < 0)
		return error_no_memory(err);
	return check_way_is_clear(mirror, err);
}

int mirror_refresh(struct mirror *mirror, struct rdmasim_error *err)
{
	return plan(mirror, err) ?: apply(mirror, err);
}

static int make_directories(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	return mkdir(path, 0755);
}

static int claim(struct mirror *mirror, const char *dir, struct rdmasim_error *err)
{
	AUTO(free) char *path = NULL;
	bool exact;
	int ret;

	if (!*dir || asprintf(&path, "%s/%s", dir, mirror->options.root) < 0)
		return error_set(err, -EINVAL, "a directory must be named");
	mirror->made_dir = make_directories(path) == 0;
	if (!mirror->made_dir && errno != EEXIST)
		return error_errno(err, "cannot make %s", path);
	mirror->dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (mirror->dir < 0 || !(mirror->path = realpath(path, NULL)))
		return error_errno(err, "cannot use %s as a directory", path);
	if (flock(mirror->dir, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return error_set(err, -EBUSY, "another rdmasim is keeping %s", path);
	ret = manifest_load(mirror->dir, &mirror->manifest, &exact, err);
	if (ret < 0)
		return error_prefix(err, ret, "%s", path);
	if (exact && !mirror->options.lasting)
		return error_set(err, -EEXIST,
				 "%s holds an export, which --plain would replace; name another "
				 "directory, or remove it",
				 path);
	verify_inherited(mirror, exact);
	return 0;
}

static void mirror_free(struct mirror *mirror)
{
	want_nothing(mirror);
	if (mirror->made_dir && mirror->path)
		rmdir(mirror->path); /* only if it is empty */
	close_auto(&mirror->dir);
	map_free_with_values(&mirror->manifest);
	text_free(&mirror->at);
	text_free(&mirror->content);
	free(mirror->path);
	free(mirror);
}
DEFINE_AUTO(mirror_free, struct mirror)

int mirror_open(const char *dir, const struct mirror_options *options, struct mirror **result,
		struct rdmasim_error *err)
{
	AUTO(mirror_free) struct mirror *mirror = calloc(1, sizeof(*mirror));
	struct tree_node root;
	int ret;

	if (!mirror)
		return error_no_memory(err);
	mirror->dir = -1;
	mirror->options = *options;
	mirror->call = (struct call){ .who = options->who, .mode = CALL_PEEK };
	mirror->visitor.visit = visit;
	if (tree_resolve(options->tree, &mirror->call, options->root, &root) < 0)
		return error_set(err, -ENOENT, "the tree has no %s", options->root);
	mirror->root = root.id;
	ret = claim(mirror, dir, err) ?: plan(mirror, err);
	if (ret < 0)
		return ret;
	ret = apply(mirror, err);
	if (ret < 0) {
		mirror->options.lasting &= !mirror->made_dir;
		mirror_close(TAKE(mirror));
		return ret;
	}
	*result = TAKE(mirror);
	return 0;
}

void mirror_close(struct mirror *mirror)
{
	want_nothing(mirror);
	if (mirror->options.lasting) {
		save_manifest(mirror, true);
	} else {
		remove_unwanted(mirror);
		unlinkat(mirror->dir, MANIFEST_NAME, 0);
	}
	mirror_free(mirror);
}
