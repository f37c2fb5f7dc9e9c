/*
 * A driver for an adapter that rdmasim does not know, and a program that runs a command against it.
 *
 *	make && ./acme			runs `rdma statistic show`
 *	./acme COMMAND...		runs any other
 */
#include <rdmasim/driver.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum { SENT_BYTES, RECEIVED_BYTES, LINK_DROPS, MARKED_PACKETS, COUNTERS };

static const struct rdmasim_stat_desc counters[COUNTERS] = {
	[SENT_BYTES] = { "sent_bytes", 0 },
	[RECEIVED_BYTES] = { "received_bytes", RDMASIM_STAT_32BIT },
	[LINK_DROPS] = { "link_drops", 0 },
	[MARKED_PACKETS] = { "marked_packets", RDMASIM_STAT_OPTIONAL },
};

/* The event that moves each counter. */
static const char *const events[COUNTERS] = {
	[SENT_BYTES] = "tx_bytes",
	[RECEIVED_BYTES] = "rx_bytes",
	[LINK_DROPS] = "link_down",
	[MARKED_PACKETS] = "rx_ce",
};

/* This adapter's quirk: an optional counter starts again at 0 when it is switched on. */
static int modify_hw_stat(struct rdmasim_port *port, unsigned int index, bool enable)
{
	if (!enable)
		return 0;
	return rdmasim_hw_counter_set(rdmasim_port_device(port), rdmasim_port_number(port), index,
				      0);
}

static int show_port_count(struct rdmasim_device *dev, char *page)
{
	return snprintf(page, RDMASIM_PAGE_SIZE, "%u\n", rdmasim_device_port_count(dev));
}

static const struct rdmasim_device_file files[] = {
	{ .name = "acme_ports", .show = show_port_count },
	{ 0 },
};

static const struct rdmasim_device_ops ops = {
	.size = sizeof(ops),
	.alloc_hw_port_stats = rdmasim_alloc_port_stats,
	.get_hw_stats = rdmasim_get_all_stats,
	.modify_hw_stat = modify_hw_stat,
	.device_group = files,
};

static int probe_port(struct rdmasim_device *dev, struct rdmasim_port *port)
{
	uint32_t number = rdmasim_port_number(port);
	int ret = rdmasim_define_counters(dev, number, counters, COUNTERS);

	for (int i = 0; ret == 0 && i < COUNTERS; i++)
		ret = rdmasim_hw_counter_follow(port, events[i], number, i);
	return ret;
}

static int probe(struct rdmasim_device *dev, struct rdmasim_error *err)
{
	int ret = 0;

	(void)err;
	for (uint32_t i = 0; ret == 0 && i < rdmasim_device_port_count(dev); i++)
		ret = probe_port(dev, rdmasim_device_port(dev, i));
	rdmasim_device_set_ops(dev, &ops);
	rdmasim_device_set_ops(dev, rdmasim_hardware_ops()); /* the queries, from the host file */
	return ret;
}

static const struct rdmasim_driver driver = {
	.size = sizeof(driver),
	.name = "acme",
	.name_pattern = "acme_%d",
	.probe = probe,
};

static const char host_file[] = "devices:\n"
				"  - driver: acme\n"
				"    ports:\n"
				"      - protocol: roce-v2\n"
				"        rate: 100 Gb/sec (4X EDR)\n"
				"        traffic: {tx: 80Gb/s, rx: 40Gb/s, size: 1000, ce: 1%}\n";

/* Returns the command's exit status, or -1 with the reason in @err. */
static int simulate(struct rdmasim_host *host, char *const *command, struct rdmasim_error *err)
{
	int status;

	if (rdmasim_host_add_driver(host, &driver, err) < 0 ||
	    rdmasim_host_load_text(host, "acme.yaml", host_file, strlen(host_file), err) < 0 ||
	    rdmasim_host_control(host, "advance 1s", NULL, err) < 0 ||
	    rdmasim_host_run(host, command, NULL, &status, err) < 0)
		return -1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
	static char *const show[] = { "rdma", "statistic", "show", NULL };
	struct rdmasim_host *host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	struct rdmasim_error err = { "out of memory" };
	int status = host ? simulate(host, argc > 1 ? argv + 1 : show, &err) : -1;

	rdmasim_host_free(host);
	if (status < 0)
		fprintf(stderr, "acme: %s\n", err.message);
	return status < 0 ? 1 : status;
}
