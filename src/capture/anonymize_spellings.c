/* Finding addresses in text. */
#include "capture/inventory.h"
