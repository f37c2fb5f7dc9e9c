/*
 * The functions of <rdmasim/rdmasim.h> that make a host, load it, change it and read it. This is
 * where the core is joined to the built-in drivers, to the views of files, and to the actions.
 */
#include "session/host.h"

#include <fcntl.h>

#include "base/textfile.h"
#include "drivers/drivers.h"
#include "hostfile/hostfile.h"
#include "session/run.h"
#include "views/sysfs/sysfs.h"
#include "views/umad/umad.h"

/* What a struct rdmasim_host is part of. */
struct whole_host {
	struct rdmasim_host core;
	struct sysfs files;
	struct umad umad;
	struct control control;
	struct host_config *config; /* NULL until it is loaded, and for a rehearsal */
	const char *node; /* as given to host_set_node(), or NULL */
	VEC(const struct device_config *) link_models; /* those that have been asked for */
	struct arena link_model_arena;
};

static struct whole_host *whole_of(struct rdmasim_host *host)
{
	return container_of(host, struct whole_host, core);
}

struct control *host_control(struct rdmasim_host *host)
{
	return &whole_of(host)->control;
}

struct tree *host_files(struct rdmasim_host *host)
{
	return &whole_of(host)->files.tree;
}

void host_set_node(struct rdmasim_host *host, const char *node)
{
	whole_of(host)->node = node;
}

/* Few runs add a link, so the models are not loaded at the start. */
static int find_link_model(struct rdmasim_host *host, const char *type,
			   const struct device_config **model)
{
	struct whole_host *whole = whole_of(host);
	int ret;

	vec_each(known, &whole->link_models) {
		*model = *known;
		if (same((*model)->link_type, type))
			return 0;
	}
	ret = hostfile_load_link_model(host, type, &whole->link_model_arena, model);
	return ret < 0 ? ret : vec_push(&whole->link_models, *model);
}

const char *rdmasim_version(void)
{
	return RDMASIM_VERSION;
}

struct rdmasim_host *rdmasim_host_new(unsigned int flags)
{
	static const struct rdmasim_driver *const drivers[] = { &generic_driver, &mlx4_driver,
								&mlx5_driver };
	struct whole_host *whole;
	struct rdmasim_host *host;

	if (flags & ~RDMASIM_MANUAL_CLOCK) {
		errno = EINVAL;
		return NULL;
	}
	whole = calloc(1, sizeof(*whole));
	if (!whole)
		return NULL;
	host = &whole->core;
	host_init(host, flags & RDMASIM_MANUAL_CLOCK);
	host->find_link_model = find_link_model;
	sysfs_init(&whole->files, host);
	umad_init(&whole->umad, host);
	whole->control = (struct control){
		.host = host,
		.files = &whole->files.tree,
		.device_directory = sysfs_device_directory,
	};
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
	struct whole_host *whole;

	if (!host)
		return;
	run_cancel_on(host);
	whole = whole_of(host);
	umad_release(&whole->umad);
	host_release(host);
	if (whole->control.scenario)
		scenario_free(whole->control.scenario);
	free(whole->control.stamp_plan);
	if (whole->config)
		host_config_free(whole->config);
	vec_free(&whole->link_models);
	arena_free(&whole->link_model_arena);
	free(whole);
}
DEFINE_AUTO(rdmasim_host_free, struct rdmasim_host)

int rdmasim_host_load_text(struct rdmasim_host *host, const char *name, const char *text,
			   size_t len, struct rdmasim_error *err)
{
	AUTO(host_config_free) struct host_config *config = NULL;
	int ret;

	if (host->world.config)
		return error_set(err, -EBUSY, "the host is already loaded");
	ret = hostfile_parse(host, whole_of(host)->node, name, text, len, &config, err);
	if (ret == 0)
		ret = host_adopt(host, config, err);
	if (ret < 0)
		return ret;
	whole_of(host)->config = TAKE(config);
	control_check_host_file(host_control(host));
	return 0;
}

static int load_file(struct rdmasim_host *host, const char *path, struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	int ret = textfile_read(path, &text, err);

	if (ret < 0)
		return ret;
	return rdmasim_host_load_text(host, path, text_string(&text), text.len, err);
}

static int load_builtin(struct rdmasim_host *host, const char *name, struct rdmasim_error *err)
{
	const struct builtin *builtin = builtin_find(builtin_hosts, "built-in host", name, err);

	if (builtin)
		return rdmasim_host_load_text(host, builtin->file, builtin->text,
					      strlen(builtin->text), err);
	if (access(name, F_OK) == 0)
		return error_set(err, -ENOENT,
				 "'%.200s' is no built-in host; for the file, write ./%.200s", name,
				 name);
	if (builtin_find(builtin_models, "model", name, NULL))
		return error_set(err, -ENOENT,
				 "'%.60s' is a model, not a host; a host file for it is `devices: "
				 "[{model: %.60s}]`",
				 name, name);
	return -ENOENT;
}

int rdmasim_host_load(struct rdmasim_host *host, const char *spec, struct rdmasim_error *err)
{
	if (strpbrk(spec, "/."))
		return load_file(host, spec, err);
	return load_builtin(host, spec, err);
}

int host_check_loaded(struct rdmasim_host *host, struct rdmasim_error *err)
{
	if (!host->world.config)
		return error_set(err, -EINVAL, "the host is not loaded");
	scenario_run_due(host_control(host));
	return 0;
}

int host_load_scenario_text(struct rdmasim_host *host, const char *name, const char *text,
			    size_t len, struct rdmasim_error *err)
{
	AUTO(rdmasim_host_free)
	struct rdmasim_host *rehearsal = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	int ret;

	if (!rehearsal)
		return error_no_memory(err);
	ret = host_adopt(rehearsal, host->world.config, err);
	if (ret < 0)
		return ret;
	host_control(rehearsal)->static_files = host_control(host)->static_files;
	host_control(rehearsal)->without_verbs = host_control(host)->without_verbs;
	host_control(rehearsal)->first_actions = host_control(host)->first_actions;
	host_control(rehearsal)->first_action_count = host_control(host)->first_action_count;
	return scenario_load(host_control(host), host_control(rehearsal), name, text, len, err);
}

int rdmasim_host_load_scenario(struct rdmasim_host *host, const char *path,
			       struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	int ret;

	if (host_control(host)->scenario)
		return error_set(err, -EBUSY, "the host already has a scenario");
	ret = host_check_loaded(host, err);
	if (ret == 0)
		ret = textfile_read(path, &text, err);
	if (ret < 0)
		return ret;
	return host_load_scenario_text(host, path, text_string(&text), text.len, err);
}

/* @output may be NULL. */
static int execute(struct rdmasim_host *host, struct action_line line, char **output,
		   struct rdmasim_error *err)
{
	AUTO(free) struct packet_summary *summary = NULL;
	AUTO(text_free) struct text out = { 0 };
	struct rdmasim_error warning = { .message = "" };
	int ret = host_check_loaded(host, err);

	if (ret == 0)
		ret = action_read_packets(&line, NULL, &summary, err);
	if (ret < 0)
		return ret;
	/* The caller gets a string even if the action prints nothing. */
	if (text_put(&out, "") < 0)
		return error_no_memory(err);
	line.summary = summary;
	line.warning = &warning;
	ret = control_execute(host_control(host), OWN_CALL(CALL_NO_WAIT), &line, &out, err);
	if (ret == 0 && warning.message[0])
		world_warn(&host->world, "%s", warning.message);
	if (ret == 0 && output)
		*output = TAKE(out.data);
	return ret;
}

int rdmasim_host_control_words(struct rdmasim_host *host, const char *const *words, char **output,
			       struct rdmasim_error *err)
{
	struct action_line line = { .words = words };

	if (output)
		*output = NULL;
	while (words[line.count])
		line.count++;
	return execute(host, line, output, err);
}

int rdmasim_host_control(struct rdmasim_host *host, const char *line, char **output,
			 struct rdmasim_error *err)
{
	AUTO(words_free) struct words words = { 0 };
	int ret = words_split(line, strlen(line), &words, err);

	if (output)
		*output = NULL;
	if (ret < 0)
		return ret;
	return execute(host,
		       (struct action_line){ .words = words.list.items, .count = words.list.len },
		       output, err);
}

static ssize_t read_whole_file(struct tree *tree, const char *path, struct text *out)
{
	struct call *call = OWN_CALL(CALL_NO_WAIT);
	const void *data = NULL;
	struct tree_file *file;
	struct tree_node node;
	ssize_t ret = tree_resolve(tree, call, path, &node);

	if (ret < 0)
		return ret;
	if (S_ISDIR(node.mode))
		return -EISDIR;
	ret = tree->ops->open(tree, call, node.id, O_RDONLY, &file);
	if (ret != 0)
		return ret;
	ret = file->ops->read(file, call, 0, INT32_MAX, true, &data);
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
	ret = (int)read_whole_file(host_files(host), path, &out);
	if (ret < 0)
		return error_set(err, ret, "%s: %s", path, strerror(-ret));
	*content = TAKE(out.data);
	return ret;
}
