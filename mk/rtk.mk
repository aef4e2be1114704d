TEST_NEEDS += rtk-needs

.PHONY: rtk-needs
rtk-needs:
	@$(NEED) openssl rtklib
