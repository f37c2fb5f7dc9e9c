/*
 * Noticing writes through a pointer. To know when a write came, traffic is counted whenever the
 * pointer is handed out and whenever the host changes, which a manual clock's advance does too.
 */
#include "model/port_pointer.h"

#include "model/adapter.h"
#include "model/traffic.h"

static bool was_written(const struct hw_port *port)
{
	return port->watched && port->hooks &&
		memcmp(&port->attr, &port->known_attr, sizeof(port->attr)) != 0;
}

/* Counts the traffic up to now as it was before the write, and then makes the write again. */
static void write_again(struct hw_port *port)
{
	struct rdmasim_port_attr written = port->attr;

	port->attr = port->known_attr;
	hw_port_set_attr(port, &written);
}

void port_pointer_notice(struct hw_port *port)
{
	bool was_catching_up = port->flow.catching_up;

	if (!was_written(port) || port->asking_driver)
		return;
	/* The traffic that is not counted yet came after the write, so it must wait. */
	port->flow.catching_up = true;
	write_again(port);
	port->flow.catching_up = was_catching_up;
}

/* On the real clock, a change follows at once when a driver's file has been written to. */
static void host_changed(struct observer *observer, const struct change *change)
{
	struct hw_port *port = container_of(observer, struct hw_port, watcher);

	if (port->asking_driver || port->flow.catching_up)
		return;
	if (was_written(port) && !port->adapter->world->clock.manual)
		write_again(port);
	hw_port_catch_up(port);
}

struct rdmasim_port_attr *port_pointer_take(struct hw_port *port)
{
	if (!port->watched) {
		port->watched = true;
		port->known_attr = port->attr;
		port->watcher.changed = host_changed;
		/* If memory is short, a write is still noticed at the next read. */
		(void)world_observe(port->adapter->world, &port->watcher);
	}
	if (!port->asking_driver)
		hw_port_catch_up(port);
	return &port->attr;
}

void port_pointer_forget(struct hw_port *port)
{
	if (port->watched)
		world_unobserve(port->adapter->world, &port->watcher);
	port->watched = false;
}
