/* The ring of records. Observable behaviour follows Linux 6.12, kernel/printk/printk.c. */
#include "model/kernel_log.h"

/* Most lines fit into one grain, so a new record takes the place of the oldest and leaves no hole.
 */
#define RECORD_GRAIN 128

#define LEVEL_MASK 07
#define FACILITY_MASK 03770
#define FACILITY_USER 010
#define DECIMAL 10

static struct log_record *record_of(const struct kernel_log *log, uint64_t number)
{
	return log->ring.items[number % LOG_RECORDS_MAX];
}

void kernel_log_release(struct kernel_log *log)
{
	vec_each(record, &log->ring)
		free(*record);
	vec_free(&log->ring);
}

int kernel_log_add(struct world *world, uint32_t priority, const char *device, const char *text)
{
	struct kernel_log *log = &world->log;
	const size_t slot = log->next % LOG_RECORDS_MAX;
	size_t len = strnlen(text, LOG_TEXT_MAX);
	struct log_record *record;

	if (len > 0 && text[len - 1] == '\n')
		len--;
	if (slot == log->ring.len && vec_push(&log->ring, NULL) < 0)
		return -ENOMEM;
	record = realloc(log->ring.items[slot], roundup(sizeof(*record) + len + 1, RECORD_GRAIN));
	if (!record)
		return -ENOMEM;
	record->time = add_saturating(world->clock.origin, clock_now(&world->clock));
	record->priority = priority;
	copy_string(record->device, sizeof(record->device), device ?: "");
	copy_string(record->text, len + 1, text);

	log->ring.items[slot] = record;
	log->next++;
	if (log->next - log->first > LOG_RECORDS_MAX)
		log->first++;
	wait_wake(&world->waiting);
	return 0;
}

const char *kernel_log_take_priority(const char *text, uint32_t *priority)
{
	const char *end;
	uint32_t number = 0;

	if (text[0] != '<')
		return text;
	for (end = text + 1; *end >= '0' && *end <= '9'; end++)
		number = number * DECIMAL + (uint32_t)(*end - '0');
	if (*end != '>')
		return text;
	*priority = number & (FACILITY_MASK | LEVEL_MASK);
	return end + 1;
}

int kernel_log_write(struct world *world, const void *data, size_t size)
{
	char line[LOG_TEXT_MAX + 1];
	uint32_t priority = LEVEL_WARNING;
	const char *text;

	if (size > LOG_TEXT_MAX)
		return -EINVAL;
	memcpy(line, data, size);
	line[size] = '\0';
	text = kernel_log_take_priority(line, &priority);
	/* No program can pass its line off as the kernel's. */
	if (!(priority & FACILITY_MASK))
		priority |= FACILITY_USER;
	return kernel_log_add(world, priority, NULL, text);
}

int kernel_log_put_kmsg(const struct kernel_log *log, uint64_t number, struct text *out)
{
	const struct log_record *record = record_of(log, number);

	text_printf(out, "%u,%" PRIu64 ",%" PRIu64 ",-;", record->priority, number,
		    record->time / NS_PER_US);
	for (const unsigned char *byte = (const void *)record->text; *byte; byte++) {
		if (*byte < ' ' || *byte > '~' || *byte == '\\')
			text_printf(out, "\\x%02x", *byte);
		else
			text_append(out, byte, 1);
	}
	text_put(out, "\n");
	if (record->device[0])
		text_printf(out, " SUBSYSTEM=pci\n DEVICE=+pci:%s\n", record->device);
	return text_status(out);
}

int kernel_log_put_syslog(const struct kernel_log *log, uint64_t number, struct text *out)
{
	const struct log_record *record = record_of(log, number);
	const char *line = record->text;

	for (;;) {
		const size_t len = strcspn(line, "\n");

		text_printf(out, "<%u>[%5" PRIu64 ".%06" PRIu64 "] %.*s\n", record->priority,
			    record->time / NS_PER_S, record->time % NS_PER_S / NS_PER_US, (int)len,
			    line);
		if (line[len] == '\0')
			return text_status(out);
		line += len + 1;
	}
}
