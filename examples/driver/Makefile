CFLAGS ?= -O2 -Wall -Wextra
CPPFLAGS += -DRDMASIM_WARN_DEPRECATED $(shell pkg-config --cflags rdmasim)
LDLIBS += $(shell pkg-config --libs rdmasim)

acme: acme.c
