/* `oci`: stands in for runc, and becomes it once a container has been given the adapters. */
#include <fcntl.h>
#include <stdio.h>

#include "cli/cli.h"
#include "oci/records.h"
#include "oci/spawn.h"
#include "oci/wrap.h"

#define LOG_MODE 0644

/* containerd shows the user the last error in the runtime's log, and not its standard error. */
static void log_error(const struct runtime_arguments *arguments, const struct rdmasim_error *err)
{
	AUTO(report_free) struct json_object *entry = json_object_new_object();
	AUTO(text_free) struct text message = { 0 };
	AUTO(text_free) struct text line = { 0 };
	AUTO(close) int log = -1;

	if (!arguments->log)
		return;
	text_printf(&message, "rdmasim: %s", err->message);
	report_add_text(entry, "level", "error");
	report_add_text(entry, "msg", text_string(&message));
	if (arguments->log_is_json)
		jsonfile_put(&line, entry);
	else
		text_printf(&line, "%s\n", text_string(&message));
	log = open(arguments->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, LOG_MODE);
	if (log >= 0)
		dprintf(log, "%s", text_string(&line));
}

static int fail(const struct runtime_arguments *arguments, const struct rdmasim_error *err)
{
	log_error(arguments, err);
	return cli_complain(err, EXIT_REFUSED);
}

/* The container inherits standard error, so the warning is the first line of its log. */
static void warn(const char *who, const struct rdmasim_error *cause)
{
	fprintf(stderr, "rdmasim: warning: this %s runs without the simulated adapters: %s\n", who,
		cause->message);
}

/* The wrapper's files must stay until the runtime has succeeded, since containerd tries again. */
static int delete_container(const struct runtime_settings *settings,
			    const struct runtime_arguments *arguments, char **runtime_argv)
{
	struct rdmasim_error err;
	int status = spawn_and_wait((const char *const *)runtime_argv, NULL, &err);

	if (status < 0)
		return fail(arguments, &err);
	if (status == 0) {
		records_forget(settings->dir, arguments->id);
		files_remove_if_unused(settings->dir);
	}
	return status;
}

static bool is_about_container(const struct runtime_arguments *arguments, const char *command)
{
	return arguments->id && same(arguments->command, command);
}

/* @argv is the path of the settings, and then the runtime's arguments. */
static int wrap(char **argv)
{
	const struct runtime_arguments arguments = arguments_read(argv + 1);
	AUTO(settings_free) struct runtime_settings settings = { 0 };
	bool creates = is_about_container(&arguments, "create") ||
		is_about_container(&arguments, "run");
	struct rdmasim_error err;

	if (settings_read(argv[0], &settings, &err) < 0)
		return fail(&arguments, &err);
	argv[0] = (char *)settings.runtime;

	if (is_about_container(&arguments, "delete"))
		return delete_container(&settings, &arguments, argv);
	if (is_about_container(&arguments, "exec") && wrap_exec(&settings, &arguments, &err) < 0)
		warn("command", &err);
	if (creates && wrap_create(&settings, &arguments, &err) < 0) {
		if (settings.required)
			return fail(&arguments, &err);
		warn("container", &err);
	}
	execvp(argv[0], argv);
	error_errno(&err, "cannot run the real runtime, %s", argv[0]);
	return fail(&arguments, &err);
}

static int oci_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = { OPTIONS_END };

	cli_next_flag(command, argc, argv, options, true);
	if (optind == argc)
		cli_usage_error(command, "no file of settings is given");
	return wrap(argv + optind);
}

const struct cli_command oci_command = {
	.name = "oci",
	.summary = "Stand in for runc, and give a pod's containers the adapters",
	.usage = "SETTINGS [RUNC ARGUMENT]...",
	.help = "containerd runs this, through the scripts that `rdmasim cri install` writes.\n"
		"SETTINGS is such a script.\n\n"
		"Example:\n"
		"  rdmasim oci /opt/rdmasim/runtime --version\n",
	.run = oci_main,
};
