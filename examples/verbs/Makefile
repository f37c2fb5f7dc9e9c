CFLAGS ?= -O2 -Wall -Wextra
LDLIBS += -libverbs

recover: recover.c

check: recover
	rdmasim run --host gpu-ib-8 --strict -- sh flap.sh

.PHONY: check
