/* The functions of <rdmasim/rdmasim.h>: a host with the built-in drivers, and its uses. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/textfile.h"
#include "drivers/drivers.h"
#include "hostfile/hostfile.h"
#include "session/host.h"
#include "views/sysfs/sysfs.h"

struct whole_host {
	struct rdmasim_host core;
	struct sysfs files;
	struct control control;
	struct host_config *config;
};
#define whole(host) container_of(host, struct whole_host, core)

struct control *host_control(struct rdmasim_host *host)
{
	return &whole(host)->control;
}

struct tree *host_files(struct rdmasim_host *host)
{
	return &whole(host)->files.tree;
}

const char *rdmasim_version(void)
{
	return RDMASIM_VERSION;
}

struct rdmasim_host *rdmasim_host_new(unsigned int flags)
{
	static const struct rdmasim_driver *const drivers[] = { &generic_driver, &mlx4_driver,
								&mlx5_driver };
	struct rdmasim_host *host = calloc(1, sizeof(struct whole_host));

	if (!host)
		return NULL;
	host_init(host, flags & RDMASIM_MANUAL_CLOCK);
	sysfs_init(&whole(host)->files, host);
	whole(host)->control = (struct control){ host, host_files(host) };
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (rdmasim_host_add_driver(host, drivers[i], NULL) < 0) {
			rdmasim_host_free(host);
			return NULL;
		}
	}
	return host;
}

void rdmasim_host_free(struct rdmasim_host *host)
{
	if (!host)
		return;
	host_release(host);
	if (host_control(host)->scenario)
		scenario_free(host_control(host)->scenario);
	if (whole(host)->config)
		host_config_free(whole(host)->config);
	free(host);
}

int rdmasim_host_load_text(struct rdmasim_host *host, const char *name, const char *text,
			   size_t len, struct rdmasim_error *err)
{
	AUTO(host_config_free) struct host_config *config = NULL;
	int ret;

	if (host->config)
		return error_set(err, -EBUSY, "the host is already loaded");
	ret = hostfile_parse(host, name, text, len, &config, err) ?: host_adopt(host, config, err);
	if (ret == 0)
		whole(host)->config = TAKE(config);
	return ret;
}

int rdmasim_host_load(struct rdmasim_host *host, const char *spec, struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	const struct builtin *builtin;

	if (strpbrk(spec, "/."))
		return textfile_read(spec, &text, err) ?:
			rdmasim_host_load_text(host, spec, text_string(&text), text.len, err);
	builtin = builtin_find(builtin_hosts, "built-in host", spec, err);
	if (!builtin && access(spec, F_OK) == 0)
		return error_set(err, -ENOENT,
				 "'%.200s' is no built-in host; for the file, write ./%.200s", spec,
				 spec);
	if (!builtin && builtin_find(builtin_models, "model", spec, NULL))
		return error_set(err, -ENOENT,
				 "'%.60s' is a model, not a host; a host file for it is `devices: "
				 "[{model: %.60s}]`",
				 spec, spec);
	if (!builtin)
		return -ENOENT;
	return rdmasim_host_load_text(host, builtin->file, builtin->text, strlen(builtin->text),
				      err);
}

int host_check_loaded(struct rdmasim_host *host, struct rdmasim_error *err)
{
	if (!host->config)
		return error_set(err, -EINVAL, "the host is not loaded");
	scenario_run_due(host_control(host));
	return 0;
}

int rdmasim_host_load_scenario(struct rdmasim_host *host, const char *path,
			       struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	int ret;

	if (host_control(host)->scenario)
		return error_set(err, -EBUSY, "the host already has a scenario");
	ret = host_check_loaded(host, err);
	ret = ret ?: textfile_read(path, &text, err);
	return ret ?: scenario_load(host_control(host), path, text_string(&text), text.len, err);
}

static int control(struct rdmasim_host *host, struct action_line order, char **output,
		   struct rdmasim_error *err)
{
	AUTO(text_free) struct text out = { 0 };
	AUTO(free) struct packet_summary *summary = NULL;
	int ret = host_check_loaded(host, err) ?: action_read_packets(&order, NULL, &summary, err);

	order.summary = summary;
	if (ret == 0)
		ret = text_put(&out, "") < 0 ?
			error_no_memory(err) :
			control_execute(host_control(host), OWN_CALL(CALL_NO_WAIT), &order, &out,
					err);
	if (output)
		*output = ret < 0 ? NULL : TAKE(out.data);
	return ret;
}

int rdmasim_host_control_words(struct rdmasim_host *host, const char *const *words, char **output,
			       struct rdmasim_error *err)
{
	struct action_line order = { .words = words };

	while (words[order.count])
		order.count++;
	return control(host, order, output, err);
}

int rdmasim_host_control(struct rdmasim_host *host, const char *line, char **output,
			 struct rdmasim_error *err)
{
	AUTO(words_free) struct words words = { 0 };

	if (output)
		*output = NULL;
	return words_split(line, strlen(line), &words, err) ?:
							      control(host,
								      (struct action_line){ .words = words.list.items, .count = words.list.len },
								      output, err);
}

static ssize_t read_whole(struct tree *tree, const char *path, struct text *out)
{
	struct tree_file *file;
	struct tree_node node;
	const void *data = NULL;
	ssize_t ret = tree_resolve(tree, OWN_CALL(CALL_NO_WAIT), path, &node);

	if (ret == 0 && S_ISDIR(node.mode))
		return -EISDIR;
	ret = ret ?: tree->ops->open(tree, OWN_CALL(CALL_NO_WAIT), node.id, O_RDONLY, &file);
	if (ret != 0)
		return ret;
	ret = file->ops->read(file, OWN_CALL(CALL_NO_WAIT), 0, INT32_MAX, true, &data);
	if (ret >= 0 && text_append(out, data, ret) < 0)
		ret = -ENOMEM;
	file->ops->close(file);
	return ret;
}

int rdmasim_host_read(struct rdmasim_host *host, const char *path, char **content,
		      struct rdmasim_error *err)
{
	AUTO(text_free) struct text out = { 0 };
	int ret = host_check_loaded(host, err);

	*content = NULL;
	if (ret < 0)
		return ret;
	ret = (int)read_whole(host_files(host), path, &out);
	if (ret < 0)
		return error_set(err, ret, "%s: %s", path, strerror(-ret));
	*content = TAKE(out.data);
	return ret;
}
