CFLAGS ?= -O2 -Wall -Wextra
CPPFLAGS += $(shell pkg-config --cflags rdmasim)
LDLIBS += $(shell pkg-config --libs rdmasim)

acme: acme.c
