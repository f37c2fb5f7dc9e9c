/* The netdevs of the ports. */
#include "capture/inventory.h"
