/* The table of link modes. */
#include "model/link_modes.h"

#include "model/link.h"

/* An Ethernet port has a copper cable, so each mode is that of a width and a speed. */
static const struct link_mode {
	unsigned int bit;
	const char *name;
	uint32_t width, speed;
} link_modes[] = {
	{ 6, "Autoneg" },
	{ 10, "FIBRE" },
	{ 13, "Pause" },
	{ 24, "40000baseCR4/Full", WIDTH_4X, SPEED_QDR },
	{ 28, "56000baseCR4/Full", WIDTH_4X, SPEED_FDR },
	{ 31, "25000baseCR/Full", WIDTH_1X, SPEED_EDR },
	{ 34, "50000baseCR2/Full", WIDTH_2X, SPEED_EDR },
	{ 38, "100000baseCR4/Full", WIDTH_4X, SPEED_EDR },
	{ 42, "10000baseCR/Full", WIDTH_1X, SPEED_QDR },
	{ 54, "50000baseCR/Full", WIDTH_1X, SPEED_HDR },
	{ 59, "100000baseCR2/Full", WIDTH_2X, SPEED_HDR },
	{ 66, "200000baseCR4/Full", WIDTH_4X, SPEED_HDR },
	{ 73, "400000baseCR8/Full", WIDTH_8X, SPEED_HDR },
	{ 78, "100000baseCR/Full", WIDTH_1X, SPEED_NDR },
	{ 84, "200000baseCR2/Full", WIDTH_2X, SPEED_NDR },
	{ 89, "400000baseCR4/Full", WIDTH_4X, SPEED_NDR },
	{ 93, "800000baseCR8/Full", WIDTH_8X, SPEED_NDR },
};

const char *link_mode_name(unsigned int bit)
{
	for (size_t i = 0; i < ARRAY_SIZE(link_modes); i++)
		if (link_modes[i].bit == bit)
			return link_modes[i].name;
	return "";
}

void link_modes_of(struct lanes lanes, uint32_t modes[LINK_MODE_WORDS])
{
	memset(modes, 0, LINK_MODE_WORDS * sizeof(*modes));
	for (size_t i = 0; i < ARRAY_SIZE(link_modes); i++) {
		const struct link_mode *mode = &link_modes[i];

		if (!mode->width || ((mode->width & lanes.width) && (mode->speed & lanes.speed)))
			modes[mode->bit / 32] |= BIT(mode->bit % 32);
	}
}

struct lanes link_modes_lanes(const uint32_t modes[LINK_MODE_WORDS])
{
	struct lanes lanes = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(link_modes); i++) {
		if (link_mode_is_set(modes, link_modes[i].bit)) {
			lanes.width |= link_modes[i].width;
			lanes.speed |= link_modes[i].speed;
		}
	}
	return lanes;
}
