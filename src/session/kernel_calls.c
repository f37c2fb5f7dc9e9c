/* Observable behaviour follows Linux 6.12, kernel/printk/printk.c and kernel/module/main.c. */
#include "session/kernel_calls.h"

#include <limits.h>
#include <sys/syscall.h>

#include "core/modules.h"
#include "model/kernel_log.h"
#include "transport/trap/files.h"

/* What dmesg takes as the size of its buffer. It gets the newest records that fit. */
#define LOG_BUFFER_SIZE (2 << 20)

/* The kernel's SYSLOG_ACTION_*. */
enum {
	SYSLOG_CLOSE,
	SYSLOG_OPEN,
	SYSLOG_READ,
	SYSLOG_READ_ALL,
	SYSLOG_READ_CLEAR,
	SYSLOG_CLEAR,
	SYSLOG_CONSOLE_OFF,
	SYSLOG_CONSOLE_ON,
	SYSLOG_CONSOLE_LEVEL,
	SYSLOG_SIZE_UNREAD,
	SYSLOG_SIZE_BUFFER,
};

struct kernel_calls {
	struct trap_service service;
	struct rdmasim_host *host;
};

static struct rdmasim_host *host_of(struct trap_service *service)
{
	return container_of(service, struct kernel_calls, service)->host;
}

/* Gives the newest records that fit whole. */
static int64_t read_all(const struct kernel_log *log, struct call *call, uint64_t address,
			size_t room)
{
	AUTO(text_free) struct text text = { 0 };
	const uint64_t oldest = MAX(log->first, log->cleared);
	uint64_t start = log->next;

	for (; start > oldest; start--) {
		if (kernel_log_put_syslog(log, start - 1, &text) < 0)
			return -ENOMEM;
		if (text.len > room)
			break;
	}
	text_truncate(&text, 0);
	for (; start < log->next; start++)
		kernel_log_put_syslog(log, start, &text);
	if (text.len == 0)
		return 0;
	return call_write_memory(call, address, text.data, text.len) ?: (int64_t)text.len;
}

static void skip_lost_records(struct kernel_log *log)
{
	if (log->consumed >= log->first)
		return;
	log->consumed = log->first;
	log->consumed_bytes = 0;
}

/* Waits for a record, and consumes those that fit. Only a read's first record is ever split. */
static int64_t read_and_consume(struct kernel_log *log, struct call *call, uint64_t address,
				size_t room)
{
	AUTO(text_free) struct text record = { 0 };
	size_t done = 0;

	skip_lost_records(log);
	if (log->consumed == log->next) {
		call->retry_at = NEVER;
		call->interruptible = true;
		return -EWAIT;
	}
	while (done < room && log->consumed < log->next) {
		size_t len;
		int ret;

		text_truncate(&record, 0);
		if (kernel_log_put_syslog(log, log->consumed, &record) < 0)
			return done ? (int64_t)done : -ENOMEM;
		len = record.len - log->consumed_bytes;
		if (done > 0 && len > room - done)
			break;
		len = MIN(len, room);
		ret = call_write_memory(call, address + done, record.data + log->consumed_bytes,
					len);
		if (ret < 0)
			return done ? (int64_t)done : ret;
		done += len;
		log->consumed_bytes += len;
		if (log->consumed_bytes == record.len) {
			log->consumed++;
			log->consumed_bytes = 0;
		}
	}
	return (int64_t)done;
}

static int64_t count_unread(struct kernel_log *log)
{
	AUTO(text_free) struct text text = { 0 };

	skip_lost_records(log);
	for (uint64_t number = log->consumed; number < log->next; number++)
		if (kernel_log_put_syslog(log, number, &text) < 0)
			return -ENOMEM;
	return (int64_t)(text.len - log->consumed_bytes);
}

static int64_t read_log(struct world *world, struct call *call, int type, uint64_t address,
			int room)
{
	struct kernel_log *log = &world->log;
	int64_t ret;

	if (address == 0 || room < 0)
		return -EINVAL;
	if (room == 0)
		return 0;
	gate(call, (struct fault_point){ .world = world, .kind = ACCESS_READ, .name = "syslog" });
	if (type == SYSLOG_READ)
		return read_and_consume(log, call, address, room);
	ret = read_all(log, call, address, room);
	if (ret >= 0 && type == SYSLOG_READ_CLEAR)
		log->cleared = log->next;
	return ret;
}

/* The simulated kernel has no console, so those requests are the machine's. */
static int64_t on_syslog(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct world *world = &host_of(service)->world;
	struct kernel_log *log = &world->log;
	const int type = (int)args[0];

	if (type >= SYSLOG_CONSOLE_OFF && type <= SYSLOG_CONSOLE_LEVEL)
		return TRAP_LET_THROUGH;
	if (!call->who.admin)
		return -EPERM;
	switch (type) {
	case SYSLOG_CLOSE:
	case SYSLOG_OPEN:
		return 0;
	case SYSLOG_READ:
	case SYSLOG_READ_ALL:
	case SYSLOG_READ_CLEAR:
		return read_log(world, call, type, args[1], (int)args[2]);
	case SYSLOG_CLEAR:
		log->cleared = log->next;
		return 0;
	case SYSLOG_SIZE_UNREAD:
		return count_unread(log);
	case SYSLOG_SIZE_BUFFER:
		return LOG_BUFFER_SIZE;
	default:
		return -EINVAL;
	}
}

/* A module that the simulated host hides must not be unloaded from the machine in its place. */
static int64_t on_delete_module(struct trap_service *service, struct call *call,
				const uint64_t *args)
{
	struct rdmasim_host *host = host_of(service);
	char name[PATH_MAX];

	if (trap_read_path(call, args[0], name) < 0 ||
	    !kernel_module_hides_machines(&host->world, name))
		return TRAP_LET_THROUGH;
	if (!call->who.admin)
		return -EPERM;
	return modules_unload(host, kernel_module_find(&host->world, name));
}

const struct trap_rule kernel_calls_rules[] = {
	{ SYS_syslog, { { 0 } }, on_syslog },
	{ SYS_delete_module, { { 0 } }, on_delete_module },
	{ 0 },
};

static void kernel_calls_free(struct trap_service *service)
{
	free(container_of(service, struct kernel_calls, service));
}

int kernel_calls_start(struct rdmasim_host *host, struct trap_service **service,
		       struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = { .free = kernel_calls_free };
	struct kernel_calls *calls = malloc(sizeof(*calls));

	if (!calls)
		return error_no_memory(err);
	*calls = (struct kernel_calls){ .service.ops = &ops, .host = host };
	*service = &calls->service;
	return 0;
}
