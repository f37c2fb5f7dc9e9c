/* Reading and changing a specification, as version 1 of the OCI runtime specification has it. */
#include "oci/spec.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/path.h"
#include "session/client.h"
#include "session/unions.h"

/* What containerd says of each container of a pod. */
#define CRI_CONTAINER_TYPE "io.kubernetes.cri.container-type"
#define CRI_NAMESPACE "io.kubernetes.cri.sandbox-namespace"

#define KMSG "/dev/kmsg"

int spec_wants_adapters(const struct json_object *spec, const struct runtime_settings *settings,
			struct rdmasim_error *err)
{
	const struct json_object *annotations = report_member(spec, "annotations");
	const char *choice = jsonfile_text(annotations, SPEC_ANNOTATION);

	/* A pod's sandbox only holds its namespaces. */
	if (same(report_text(annotations, CRI_CONTAINER_TYPE), "sandbox"))
		return 0;
	if (choice && same(choice, "false"))
		return 0;
	if (choice && same(choice, "true"))
		return 1;
	if (choice)
		return error_set(err, -EINVAL,
				 "the annotation " SPEC_ANNOTATION " is \"true\" or \"false\", "
				 "not \"%.60s\"",
				 choice);
	for (size_t i = 0; i < settings->except_count; i++)
		if (same(report_text(annotations, CRI_NAMESPACE), settings->except_namespaces[i]))
			return 0;
	return 1;
}

static const struct json_object *find_namespace(const struct json_object *spec, const char *type)
{
	const struct json_object *list = jsonfile_list(report_member(spec, "linux"), "namespaces");

	for (size_t i = 0; i < jsonfile_length(list); i++)
		if (same(report_text(report_element(list, i), "type"), type))
			return report_element(list, i);
	return NULL;
}

/* A pod with hostNetwork names a namespace too, which is the node's. */
static int open_network(const struct json_object *spec, int *network, struct rdmasim_error *err)
{
	const struct json_object *entry = find_namespace(spec, "network");
	const char *path = jsonfile_text(entry, "path");
	struct stat own, node;
	AUTO(close) int fd = -1;

	if (!entry)
		return 0;
	if (!path || !*path)
		return error_set(err, -EINVAL,
				 "the container's network namespace does not exist yet; the "
				 "wrapper serves the containers of pods, whose sandbox has made "
				 "it");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &own) < 0 || stat("/proc/self/ns/net", &node) < 0)
		return error_errno(err, "cannot open the network namespace %s", path);
	if (own.st_ino != node.st_ino)
		*network = take_fd(&fd);
	return 0;
}

static bool is_own_sysfs(const struct json_object *mount)
{
	return same(report_text(mount, "type"), "sysfs") &&
		same(report_text(mount, "destination"), "/sys");
}

static bool is_volume_of_node_sys(const struct json_object *mount)
{
	const char *source = report_text(mount, "source");
	AUTO(free) char *real_source = source[0] == '/' ? realpath(source, NULL) : NULL;

	return real_source && sandbox_changes_path(real_source);
}

static void describe_mounts(const struct json_object *spec, struct container_mounts *mounts)
{
	const struct json_object *list = jsonfile_list(spec, "mounts");

	for (size_t i = 0; i < jsonfile_length(list); i++) {
		const struct json_object *mount = report_element(list, i);
		bool is_read_only = jsonfile_list_has(mount, "options", "ro") ||
			jsonfile_list_has(mount, "options", "rro");
		enum sys_access access = is_read_only ? SYS_READ_ONLY : SYS_WRITABLE;

		if (is_own_sysfs(mount))
			mounts->own_sys = access;
		else if (is_volume_of_node_sys(mount))
			mounts->node_sys = MAX(mounts->node_sys, access);
	}
}

/* The root of a user namespace has no rights over the node's devices. */
static void describe_rights(const struct json_object *spec, struct container *container)
{
	const struct json_object *process = report_member(spec, "process");
	const struct json_object *uid = report_member(report_member(process, "user"), "uid");

	container->is_root = json_object_get_int64(uid) == 0 && !find_namespace(spec, "user");
	container->is_net_admin = container->is_root &&
		jsonfile_list_has(report_member(process, "capabilities"), "effective",
				  "CAP_NET_ADMIN");
}

int spec_describe(const struct json_object *spec, const char *bundle, struct container *container,
		  struct file_path *rootfs, struct rdmasim_error *err)
{
	const char *root = jsonfile_text(report_member(spec, "root"), "path");

	if (!root || !jsonfile_list(spec, "mounts"))
		return error_set(err, -EINVAL, "%s/config.json lacks root.path or mounts", bundle);
	if (!realpath(files_path(root[0] == '/' ? "" : bundle, root).text, rootfs->text))
		return error_errno(err, "the container's root %s", root);
	container->mounts.rootfs = rootfs->text;
	describe_rights(spec, container);
	describe_mounts(spec, &container->mounts);
	return open_network(spec, &container->mounts.network, err);
}

/* A privileged container gets each of the node's devices, and the real adapters' must give way. */
static bool is_real_adapter(const struct json_object *device)
{
	return path_is_within(report_text(device, "path"), DEVICES_DIR);
}

static void remove_from(struct json_object *list, bool (*is_unwanted)(const struct json_object *))
{
	for (size_t end = jsonfile_length(list); end > 0; end--)
		if (is_unwanted(report_element(list, end - 1)))
			json_object_array_del_idx(list, end - 1, 1);
}

static bool is_real_log(const struct json_object *device)
{
	return same(report_text(device, "path"), KMSG);
}

/* A container that would have the node's log, as a device or a volume, gets the simulated one. */
static int replace_log(struct json_object *mounts, struct json_object *devices)
{
	static const char log[] = "{\"destination\": \"" KMSG "\", \"type\": \"bind\", "
				  "\"source\": \"" SIMULATED_KMSG "\", \"options\": [\"bind\", "
				  "\"private\"]}";
	const size_t device_count = jsonfile_length(devices);

	for (size_t i = 0; i < jsonfile_length(mounts); i++) {
		struct json_object *mount = report_element(mounts, i);

		if (same(report_text(mount, "source"), KMSG) &&
		    !jsonfile_add_text(mount, "source", SIMULATED_KMSG))
			return -ENOMEM;
	}
	remove_from(devices, is_real_log);
	if (jsonfile_length(devices) == device_count)
		return 0;
	return report_add(mounts, NULL, json_tokener_parse(log)) ? 0 : -ENOMEM;
}

int spec_rewrite(struct json_object *spec)
{
	static const char devices[] = "{\"destination\": \"" DEVICES_DIR "\", \"type\": \"bind\", "
				      "\"source\": \"" DEVICES_DIR "\", \"options\": [\"bind\", "
				      "\"private\"]}";
	struct json_object *mounts = jsonfile_list(spec, "mounts");
	struct json_object *nodes = jsonfile_list(report_member(spec, "linux"), "devices");

	remove_from(mounts, is_own_sysfs);
	remove_from(nodes, is_real_adapter);
	if (replace_log(mounts, nodes) < 0)
		return -ENOMEM;
	return report_add(mounts, NULL, json_tokener_parse(devices)) ? 0 : -ENOMEM;
}
