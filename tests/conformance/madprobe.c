/*
 * madprobe: the calls on one open umad device, each printed with its result.
 *
 *   madprobe PATH [STEP]...
 *
 *   pkey                                    ask for the longer header
 *   reg=QP,CLASS,VERSION,RMPP,OUI,METHODS   register an agent; METHODS is a mask of the first 64
 *   reg2=QP,CLASS,VERSION,RMPP,OUI,METHODS,FLAGS
 *   unreg=AGENT
 *   send=AGENT,QP,LID,MS,RETRIES,SIZE,GRH:HEX
 *                                           write a datagram of SIZE bytes that starts with HEX;
 *                                           in HEX, @N@ goes on at byte N
 *   wait                                    read until every send with a time-out has its outcome,
 *                                           or is a second overdue
 *   ready                                   wait until there is something to read
 *   read=SIZE                               one read that does not wait; SIZE includes the header
 *
 * Numbers left out are 0. The kernel chooses the high half of a transaction id, so that prints as
 * zeros. Trailing zeros of a datagram are left out.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define GRACE_MS 1000
#define NUMBERS_MAX 7
#define MAD_METHOD 3
#define MAD_TID 8
#define METHOD_RESPONSE 0x80
#define WELL_KNOWN_QKEY 0x80010000

struct probe {
	int fd;
	size_t header_size;
	bool registered;
	int awaited, patience_ms;
	unsigned long long numbers[NUMBERS_MAX];
	const char *hex;
	union {
		struct ib_user_mad_hdr header;
		unsigned char bytes[4096];
	} packet;
};

static bool report(long result)
{
	if (result < 0)
		puts(strerrorname_np(errno));
	else
		printf("%ld\n", result);
	return result >= 0;
}

static void enable_pkey(struct probe *probe)
{
	if (report(ioctl(probe->fd, IB_USER_MAD_ENABLE_PKEY)))
		probe->header_size = sizeof(struct ib_user_mad_hdr);
}

static void register_agent(struct probe *probe)
{
	const unsigned long long *n = probe->numbers;
	struct ib_user_mad_reg_req request = {
		.qpn = n[0],
		.mgmt_class = n[1],
		.mgmt_class_version = n[2],
		.rmpp_version = n[3],
		.oui = { n[4] >> 16, n[4] >> 8, n[4] },
		.method_mask = { n[5] },
	};

	probe->registered |=
		report(ioctl(probe->fd, IB_USER_MAD_REGISTER_AGENT, &request) ?: (long)request.id);
}

static void register_agent2(struct probe *probe)
{
	const unsigned long long *n = probe->numbers;
	struct ib_user_mad_reg_req2 request = {
		.qpn = n[0],
		.mgmt_class = n[1],
		.mgmt_class_version = n[2],
		.rmpp_version = n[3],
		.oui = n[4],
		.method_mask = { n[5] },
		.flags = n[6],
	};

	if (!report(ioctl(probe->fd, IB_USER_MAD_REGISTER_AGENT2, &request) ?: (long)request.id))
		return;
	if (!probe->registered)
		probe->header_size = sizeof(struct ib_user_mad_hdr);
	probe->registered = true;
}

static void unregister_agent(struct probe *probe)
{
	report(ioctl(probe->fd, IB_USER_MAD_UNREGISTER_AGENT, &(__u32){ probe->numbers[0] }));
}

static void put_hex(unsigned char *data, size_t room, const char *hex)
{
	for (size_t at = 0; hex[0] && hex[1] && at < room;) {
		char *end;

		if (*hex == '@') {
			at = strtoul(hex + 1, &end, 10);
			hex = end + (*end == '@');
		} else {
			data[at++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
			hex += 2;
		}
	}
}

static void send_datagram(struct probe *probe)
{
	const unsigned long long *n = probe->numbers;
	size_t room = sizeof(probe->packet) - probe->header_size;

	memset(&probe->packet, 0, sizeof(probe->packet));
	probe->packet.header = (struct ib_user_mad_hdr){
		.id = n[0],
		.qpn = htonl(n[1]),
		.qkey = htonl(n[1] ? WELL_KNOWN_QKEY : 0),
		.lid = htons(n[2]),
		.timeout_ms = n[3],
		.retries = n[4],
		.grh_present = n[6],
	};
	put_hex(probe->packet.bytes + probe->header_size, room, probe->hex);
	if (report(write(probe->fd, &probe->packet,
			 probe->header_size + (n[5] < room ? n[5] : room))))
		probe->awaited += n[3] != 0;
	if (n[3] * (n[4] + 1) > (unsigned int)probe->patience_ms)
		probe->patience_ms = n[3] * (n[4] + 1);
}

static bool receive(struct probe *probe, size_t size)
{
	const struct ib_user_mad_hdr *header = &probe->packet.header;
	unsigned char *mad = probe->packet.bytes + probe->header_size;
	ssize_t len = read(probe->fd, &probe->packet,
			   size < sizeof(probe->packet) ? size : sizeof(probe->packet));

	if (!report(len))
		return false;
	printf("    agent=%u status=%u ms=%u retries=%u length=%u qp=%u lid=%u sl=%u path=%u "
	       "grh=%u ",
	       header->id, header->status, header->timeout_ms, header->retries, header->length,
	       ntohl(header->qpn), ntohs(header->lid), header->sl, header->path_bits,
	       header->grh_present);
	probe->awaited -= probe->awaited && (header->status || (mad[MAD_METHOD] & METHOD_RESPONSE));
	memset(mad + MAD_TID, 0, 4);
	for (len -= probe->header_size; len > 0 && !mad[len - 1];)
		len--;
	for (ssize_t i = 0; i < len; i++)
		printf("%02x", mad[i]);
	putchar('\n');
	return true;
}

static int await(const struct probe *probe)
{
	return poll(&(struct pollfd){ .fd = probe->fd, .events = POLLIN }, 1,
		    probe->patience_ms + GRACE_MS);
}

static void wait_for_outcomes(struct probe *probe)
{
	printf("%d\n", probe->awaited);
	while (probe->awaited && await(probe) > 0) {
		printf("    read -> ");
		if (!receive(probe, sizeof(probe->packet)))
			break;
	}
	probe->awaited = 0;
}

static void wait_until_ready(struct probe *probe)
{
	report(await(probe));
}

static void read_once(struct probe *probe)
{
	receive(probe, probe->numbers[0]);
}

static void take_step(struct probe *probe, char *text)
{
	static const struct {
		const char *name;
		void (*take)(struct probe *probe);
	} steps[] = {
		{ "pkey", enable_pkey },       { "reg", register_agent },
		{ "reg2", register_agent2 },   { "unreg", unregister_agent },
		{ "send", send_datagram },     { "wait", wait_for_outcomes },
		{ "ready", wait_until_ready }, { "read", read_once },
	};
	const char *name = strsep(&text, "=");
	char *numbers = strsep(&text, ":");

	probe->hex = text ?: "";
	for (int i = 0; i < NUMBERS_MAX; i++)
		probe->numbers[i] = strtoull(strsep(&numbers, ",") ?: "0", NULL, 0);
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		if (!strcmp(steps[i].name, name)) {
			steps[i].take(probe);
			return;
		}
	}
	fprintf(stderr, "madprobe: no step is called '%s'\n", name);
	exit(2);
}

int main(int argc, char **argv)
{
	struct probe probe = { .header_size = sizeof(struct ib_user_mad_hdr_old) };

	if (argc < 2) {
		fputs("usage: madprobe PATH [STEP]...\n", stderr);
		return 2;
	}
	printf("open %s -> ", argv[1]);
	probe.fd = open(argv[1], O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (!report(probe.fd < 0 ? -1 : 0))
		return 0;
	for (int i = 2; i < argc; i++) {
		printf("  %s -> ", argv[i]);
		take_step(&probe, argv[i]);
	}
	close(probe.fd);
	return 0;
}
