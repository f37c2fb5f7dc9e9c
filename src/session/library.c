/* The functions of <rdmasim/rdmasim.h>: a host with the built-in drivers, and its uses. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "drivers/drivers.h"
#include "hostfile/hostfile.h"
#include "session/launch.h"
#include "sysfs/sysfs.h"
#include "util/textfile.h"

const char *rdmasim_version(void)
{
	return RDMASIM_VERSION;
}

struct rdmasim_host *rdmasim_host_new(unsigned int flags)
{
	static const struct rdmasim_driver *const drivers[] = { &generic_driver, &mlx4_driver,
								&mlx5_driver };
	struct rdmasim_host *host = malloc(sizeof(*host));

	if (!host)
		return NULL;
	host_init(host, flags & RDMASIM_MANUAL_CLOCK);
	host->new_link = hostfile_new_link;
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
	if (host->scenario)
		scenario_free(host->scenario);
	if (host->owned_config)
		host_config_free(host->owned_config);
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
		host->owned_config = TAKE(config);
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

static int check_loaded(struct rdmasim_host *host, struct rdmasim_error *err)
{
	if (!host->config)
		return error_set(err, -EINVAL, "the host is not loaded");
	scenario_run_due(host);
	return 0;
}

int rdmasim_host_load_scenario(struct rdmasim_host *host, const char *path,
			       struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	int ret;

	if (host->scenario)
		return error_set(err, -EBUSY, "the host already has a scenario");
	ret = check_loaded(host, err);
	ret = ret ?: textfile_read(path, &text, err);
	return ret ?: scenario_load(host, path, text_string(&text), text.len, err);
}

static int control(struct rdmasim_host *host, struct order order, char **output,
		   struct rdmasim_error *err)
{
	AUTO(text_free) struct text out = { 0 };
	AUTO(free) struct tally *tally = NULL;
	int ret = check_loaded(host, err) ?: read_order_packets(&order, NULL, &tally, err);

	order.tally = tally;
	if (ret == 0)
		ret = text_put(&out, "") < 0 ? error_no_memory(err) :
					       control_execute(host, &order, &out, err);
	if (output)
		*output = ret < 0 ? NULL : TAKE(out.data);
	return ret;
}

int rdmasim_host_control_words(struct rdmasim_host *host, const char *const *words, char **output,
			       struct rdmasim_error *err)
{
	struct order order = { .words = words };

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
		control(host, (struct order){ .words = words.list.items, .count = words.list.len },
			output, err);
}

static ssize_t read_whole(struct tree *tree, const char *path, struct text *out)
{
	struct tree_file *file;
	struct tree_node node;
	const void *data = NULL;
	ssize_t ret = tree_resolve(tree, path, &node);

	if (ret == 0 && S_ISDIR(node.mode))
		return -EISDIR;
	ret = ret ?: tree->ops->open(tree, node.id, O_RDONLY, &file);
	if (ret != 0)
		return ret;
	ret = file->ops->read(file, NULL, 0, INT32_MAX, true, &data);
	if (ret >= 0 && text_append(out, data, ret) < 0)
		ret = -ENOMEM;
	file->ops->close(file);
	return ret;
}

int rdmasim_host_read(struct rdmasim_host *host, const char *path, char **content,
		      struct rdmasim_error *err)
{
	AUTO(text_free) struct text out = { 0 };
	struct sysfs view;
	int ret = check_loaded(host, err);

	*content = NULL;
	if (ret < 0)
		return ret;
	sysfs_init(&view, host, (struct caller){ .admin = true });
	ret = (int)read_whole(&view.tree, path, &out);
	if (ret < 0)
		return error_set(err, ret, "%s: %s", path, strerror(-ret));
	*content = TAKE(out.data);
	return ret;
}

struct child {
	struct watch watch;
	pid_t pid;
	int status;
};

static void child_ended(struct watch *watch, short events)
{
	struct child *child = container_of(watch, struct child, watch);

	TEMP_FAILURE_RETRY(waitpid(child->pid, &child->status, 0));
	close(take_fd(&watch->fd));
}

static int serve_until_all_end(struct server *server, struct child *child,
			       struct rdmasim_error *err)
{
	int ret;

	child->watch =
		(struct watch){ (int)syscall(SYS_pidfd_open, child->pid, 0), POLLIN, child_ended };
	ret = child->watch.fd < 0 ? last_error() : loop_add(&server->loop, &child->watch);
	while (ret == 0 && (child->watch.fd >= 0 || server_has_clients(server)))
		ret = server_step(server, true);
	return ret < 0 ? error_set(err, ret, "cannot serve the command: %s", strerror(-ret)) : 0;
}

int rdmasim_host_run(struct rdmasim_host *host, char *const *argv,
		     const struct rdmasim_run_options *given, int *status,
		     struct rdmasim_error *err)
{
	struct rdmasim_run_options options = { 0 };
	struct launch launch = { .argv = argv };
	struct launch_failure failure;
	struct child child = { 0 };
	struct server server;
	int ret = argv && argv[0] ? check_loaded(host, err) :
				    error_set(err, -EINVAL, "no command is given");

	if (given)
		memcpy(&options, given, MIN(given->size, sizeof(options)));
	launch.flags = options.flags;
	launch.plain_dir = options.plain_dir;
	ret = ret ?: server_init(&server, host, err);
	if (ret < 0)
		return ret;
	ret = launch_start(&launch, &server, err);
	child.pid = ret < 0 ? 0 : launch.pid;
	ret = ret ?: serve_until_all_end(&server, &child, err);
	server_release(&server);
	if (ret < 0 && child.pid) {
		kill(child.pid, SIGKILL);
		child_ended(&child.watch, 0);
	}
	if (child.pid && launch_failed(&launch, &failure))
		ret = error_set(err, failure.code, "%s", failure.err.message);
	if (status)
		*status = child.status;
	return ret;
}
