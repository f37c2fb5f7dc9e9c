/* Joining a new container, or a new process of a container, to the node's host. */
#include "oci/wrap.h"

#include <sys/stat.h>

#include "base/time.h"
#include "oci/records.h"
#include "oci/spec.h"

#define SPEC_MODE 0600

/* Each server makes its socket anew, so the socket's age tells one host from the next. */
static int find_host(const struct runtime_settings *settings, uint64_t *host,
		     struct rdmasim_error *err)
{
	struct stat socket;
	int ret = container_greet_host(settings->socket, err);

	if (ret < 0)
		return error_prefix(err, ret, "the rdmasim pod of this node is not serving");
	if (stat(settings->socket, &socket) < 0)
		return error_errno(err, "%s", settings->socket);
	*host = timespec_to_ns(socket.st_mtim);
	return 0;
}

/* The file changes last, so that it stays as it was after any failure. */
static int join_and_rewrite(struct json_object *spec, const char *path, struct container *container,
			    struct rdmasim_error *err)
{
	AUTO(text_free) struct text json = { 0 };
	int ret;

	if (spec_rewrite(spec) < 0 || jsonfile_put(&json, spec) < 0)
		return error_no_memory(err);
	ret = files_draft(path, &json, SPEC_MODE, err);
	if (ret < 0)
		return ret;
	ret = container_join(container, err);
	if (ret == 0)
		return files_publish(path, err);
	unlink(files_draft_path(path).text);
	return ret;
}

/* Leaves @record as it is unless the container has joined. */
static int give_adapters(const struct runtime_settings *settings, const char *bundle,
			 struct record *record, struct rdmasim_error *err)
{
	const struct file_path path = files_path(bundle, "config.json");
	struct container container = { .address = settings->socket, .mounts.network = -1 };
	AUTO(report_free) struct json_object *spec = NULL;
	AUTO(close) int network = -1;
	struct file_path rootfs;
	uint64_t host = 0;
	int ret = jsonfile_read(path.text, &spec, err);

	if (ret < 0)
		return ret;
	ret = spec_wants_adapters(spec, settings, err);
	if (ret <= 0)
		return ret;
	ret = find_host(settings, &host, err);
	if (ret == 0)
		ret = spec_describe(spec, bundle, &container, &rootfs, err);
	network = container.mounts.network;
	if (ret == 0)
		ret = join_and_rewrite(spec, path.text, &container, err);
	if (ret < 0)
		return ret;
	*record = (struct record){ .host = host, .who = container_caller(&container) };
	return 0;
}

/* The pods that began while the wrapper was the default still come here, and expect nothing. */
static bool is_former_default(const struct runtime_settings *settings)
{
	return settings->idle || (!settings->required && files_has(settings->dir, FILE_RETIRED));
}

int wrap_create(const struct runtime_settings *settings, const struct runtime_arguments *arguments,
		struct rdmasim_error *err)
{
	struct record record = { 0 };
	struct file_path bundle;
	int ret = 0;

	if (!realpath(arguments->bundle, bundle.text))
		return error_errno(err, "the bundle %s", arguments->bundle);
	if (!is_former_default(settings))
		ret = give_adapters(settings, bundle.text, &record, err);
	/* A container without adapters must start even if the node's disk is full. */
	if (record.host == 0) {
		records_write(settings->dir, arguments->id, bundle.text, &record, NULL);
		return ret;
	}
	return records_write(settings->dir, arguments->id, bundle.text, &record, err);
}

int wrap_exec(const struct runtime_settings *settings, const struct runtime_arguments *arguments,
	      struct rdmasim_error *err)
{
	const struct record record = records_read(settings->dir, arguments->id);
	uint64_t host = 0;
	int ret;

	if (record.host == 0)
		return 0;
	ret = find_host(settings, &host, err);
	if (ret < 0)
		return ret;
	if (host != record.host)
		return error_set(err, -ESTALE,
				 "the host that this container had has ended; start the pod again "
				 "to give it the new one");
	return container_join_process(settings->socket, record.who, err);
}
