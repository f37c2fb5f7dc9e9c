/*
 * Reading a capture with libpcap. Whoever gives the action `replay` reads the file into a summary
 * of constant size, and the host takes only that summary. So the host goes on serving meanwhile,
 * and a damaged file changes nothing.
 */
#include <pcap/pcap.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/stat.h>

#include "base/library.h"
#include "base/progress.h"
#include "control/control.h"
#include "model/packets.h"

#define READ_BUFFER_SIZE (128 << 10)
#define PROGRESS_STEP 65536 /* packets */

#define PCAP_FUNCTIONS(X)                           \
	X(pcap_fopen_offline_with_tstamp_precision) \
	X(pcap_datalink) X(pcap_datalink_val_to_name) X(pcap_next_ex) X(pcap_geterr) X(pcap_close)

struct pcap_api {
	PCAP_FUNCTIONS(LIBRARY_MEMBER)
};

struct reading {
	struct pcap_api api;
	pcap_t *pcap;
	FILE *file;
	struct progress *progress;
	struct classifier classifier;
	char buffer[READ_BUFFER_SIZE];
};

static int load_pcap(struct pcap_api *api, struct rdmasim_error *err)
{
	static const char *const names[] = { "libpcap.so.0.8", "libpcap.so.1", NULL };
	void *library = library_open(names, err);

	if (!library)
		return -ELIBACC;
	PCAP_FUNCTIONS(LIBRARY_BIND)
	return 0;
}

CALLS_LOADED_LIBRARY static int choose_framing(struct reading *reading, struct rdmasim_error *err)
{
	static const struct {
		int link;
		enum framing framing;
	} framings[] = {
		{ DLT_EN10MB, FRAMING_ETHERNET },
		{ DLT_LINUX_SLL, FRAMING_COOKED },
		{ DLT_LINUX_SLL2, FRAMING_COOKED_V2 },
		{ DLT_RAW, FRAMING_IP },
		{ DLT_IPV4, FRAMING_IP },
		{ DLT_IPV6, FRAMING_IP },
		{ DLT_ERF, FRAMING_ERF },
		{ DLT_INFINIBAND, FRAMING_INFINIBAND },
	};
	int link = reading->api.pcap_datalink(reading->pcap);

	for (size_t i = 0; i < ARRAY_SIZE(framings); i++) {
		if (framings[i].link == link) {
			reading->classifier.framing = framings[i].framing;
			return 0;
		}
	}
	return error_set(err, -EINVAL,
			 "its link type is %s (%d); Ethernet, Linux cooked, raw IP, ERF and "
			 "InfiniBand can be read",
			 reading->api.pcap_datalink_val_to_name(link) ?: "unknown", link);
}

/* A file's progress is in bytes. A pipe has no size, so its progress is in packets. */
static void report_progress(const struct reading *reading, uint64_t packets, off_t file_size)
{
	if (!reading->progress)
		return;
	if (file_size)
		reading->progress->report(reading->progress, ftello(reading->file), file_size);
	else
		reading->progress->report(reading->progress, packets, 0);
}

CALLS_LOADED_LIBRARY static int read_frames(struct reading *reading, struct rdmasim_error *err)
{
	struct stat status = { 0 };

	fstat(fileno(reading->file), &status);
	for (uint64_t number = 1;; number++) {
		struct pcap_pkthdr *header;
		const u_char *frame;
		int ret = reading->api.pcap_next_ex(reading->pcap, &header, &frame);

		if (ret == PCAP_ERROR_BREAK)
			return 0;
		if (ret != 1)
			return error_set(err, -EINVAL, "packet %" PRIu64 " is damaged: %s", number,
					 reading->api.pcap_geterr(reading->pcap));
		/* The file was opened so that tv_usec holds nanoseconds. */
		reading->classifier.now =
			(uint64_t)header->ts.tv_sec * NS_PER_S + header->ts.tv_usec;
		classify_frame(&reading->classifier, frame, header->caplen, header->len);
		if (number % PROGRESS_STEP == 0)
			report_progress(reading, number, status.st_size);
	}
}

CALLS_LOADED_LIBRARY static int read_file(struct reading *reading, const char *path,
					  struct rdmasim_error *err)
{
	char message[PCAP_ERRBUF_SIZE];
	int ret;

	if (same(path, "-"))
		reading->file = fdopen(dup(STDIN_FILENO), "rb");
	else
		reading->file = fopen(path, "rbe");
	if (!reading->file) {
		ret = last_error();
		return error_set(err, ret, "%s", strerror(-ret));
	}
	setvbuf(reading->file, reading->buffer, _IOFBF, sizeof(reading->buffer));
	__fsetlocking(reading->file, FSETLOCKING_BYCALLER);
	reading->pcap = reading->api.pcap_fopen_offline_with_tstamp_precision(
		reading->file, PCAP_TSTAMP_PRECISION_NANO, message);
	if (!reading->pcap) {
		fclose(reading->file);
		return error_set(err, -EINVAL, "this is no pcap or pcapng file: %s", message);
	}
	ret = choose_framing(reading, err);
	if (ret == 0)
		ret = read_frames(reading, err);
	reading->api.pcap_close(reading->pcap);
	return ret;
}

int replay_read(const char *path, enum direction direction, struct packet_summary *summary,
		struct progress *progress, struct rdmasim_error *err)
{
	AUTO(free) struct reading *reading = calloc(1, sizeof(*reading));
	int ret;

	if (!reading)
		return error_no_memory(err);
	reading->progress = progress;
	reading->classifier.direction = direction;
	reading->classifier.summary = summary;
	ret = load_pcap(&reading->api, err);
	if (ret == 0)
		ret = read_file(reading, path, err);
	if (ret < 0)
		return error_prefix(err, ret, "%s", path);
	return 0;
}
