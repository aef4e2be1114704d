// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/*
 * Gives a mainline kernel the reboot argument "0 tryboot", which Raspberry Pi's own kernel has built in.
 * The firmware then reads tryboot.txt in place of config.txt, for one start.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/module.h>
#include <linux/of.h>
#include <linux/reboot.h>
#include <linux/string.h>
#include <soc/bcm2835/raspberrypi-firmware.h>

#define TAG_SET_REBOOT_FLAGS 0x00038064
#define FLAG_TRYBOOT 1

static int set_flag(void)
{
	struct device_node *node = of_find_compatible_node(NULL, NULL, "raspberrypi,bcm2835-firmware");
	struct rpi_firmware *firmware = node ? rpi_firmware_get(node) : NULL;
	__le32 flags = cpu_to_le32(FLAG_TRYBOOT);
	int status = -ENODEV;

	of_node_put(node);
	if (firmware) {
		status = rpi_firmware_property(firmware, TAG_SET_REBOOT_FLAGS, &flags, sizeof(flags));
		rpi_firmware_put(firmware);
	}
	return status;
}

static int before_reboot(struct notifier_block *block, unsigned long action, void *argument)
{
	if (action == SYS_RESTART && argument && strstr(argument, " tryboot"))
		pr_crit("asked the firmware for a trial: status %d\n", set_flag());
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = before_reboot };

static int __init start(void)
{
	return register_reboot_notifier(&notifier);
}
module_init(start);

MODULE_DESCRIPTION("Passes the reboot argument tryboot to a Raspberry Pi's firmware");
MODULE_LICENSE("GPL");
