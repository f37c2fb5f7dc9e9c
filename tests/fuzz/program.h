/* A program with open device files, which the fuzzer plays. It takes the place of the trap. */
#ifndef FUZZ_PROGRAM_H
#define FUZZ_PROGRAM_H

#include "../unit/fake_process.h"
#include "fuzz.h"
#include "iface/device_file.h"

#define PROGRAM_FILES 2

/* Addresses in its memory. The targets lay out what lies above these. */
#define COMMAND_ADDRESS FAKE_MEMORY_BASE
#define RESPONSE_ADDRESS (FAKE_MEMORY_BASE + 0x4000)
#define FREE_ADDRESS (FAKE_MEMORY_BASE + 0x20000)

struct mapping {
	struct device_file *file;
	uint64_t offset;
	uint8_t *data;
	size_t len;
};

struct program {
	struct rdmasim_host *host;
	struct fake_memory *memory;
	struct device_file *files[PROGRAM_FILES]; /* by descriptor; NULL for one that is closed */
	VEC(struct fake_pipe *) pipes; /* their descriptors follow those of the files */
	VEC(struct mapping) mappings;
};

extern struct program program;

void program_start(const char *host_text);
/* Closes all, and checks that the host holds nothing of the program any more. */
void program_end(void);

/* Closes what @fd stood for. It stays closed if the device does not open. */
void program_open(int fd, struct device_opener *opener, const char *name);

/* Each returns the system call's result. The argument is at COMMAND_ADDRESS. */
int64_t program_write(int fd, size_t len);
int64_t program_ioctl(int fd, uint32_t command);

void *program_bytes(uint64_t address);
/* What mmap() would give. */
void *program_pages(int fd, uint64_t offset);

/* Carries out one of a few actions that pull the ground from under the program. */
void program_disturb(uint8_t choice);

/* Takes a count, and then that many pairs of a place in @data and the byte to put there. */
void patch(struct input *input, void *data, size_t len);

#endif
