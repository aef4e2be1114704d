IMAGES := build/image
DEBIAN := $(IMAGES)/debian
DEBIAN_IMAGE := $(IMAGES)/mavsec-debian
YOCTO_TOOLS := $(IMAGES)/tools
WRYNOSE := $(IMAGES)/wrynose
TESTED := $(IMAGES)/tested
MACHINE ?= raspberrypi3-64
UPDATE_KEY ?= $(HOME)/.config/mavsec/update-key
KEY := $(if $(wildcard $(UPDATE_KEY)/key.pem),$(abspath $(UPDATE_KEY)))
NO_KEY := There is no key in $(UPDATE_KEY), so this image takes no updates. Make one with: make update-key
# Only this word accepts the licence of the Wi-Fi firmware.
WIFI := $(filter :accepted:,:$(strip $(WIFI_LICENCE)):)
NO_WIFI := This image has no Wi-Fi. To add it, read layers/wifi-licence.yml and give WIFI_LICENCE=accepted.
# The last commit's time orders the builds of one release.
IMAGE_VERSION ?= $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)+$(shell \
	TZ=UTC git log -1 --format=%cd --date=format-local:%Y%m%d%H%M%S 2>/dev/null || date -u +%Y%m%d%H%M%S)
# Debian's root holds files of many owners, so its steps run as root.
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo) env PYTHON=$(abspath $(BIN)/python)
IN_IMAGE := $(shell find appliance core gateway rf-tools -type f \
	! -name '*.pyc' ! -name '*.so' ! -path '*.egg-info/*')

CARD_TOOLS := dosfstools e2fsprogs fdisk mtools openssl rauc squashfs-tools

TEST_NEEDS += appliance-needs
LINTS += lint-appliance

.PHONY: update-key image image-debian test-image test-yocto-imports test-yocto-versions appliance-needs lint-appliance

update-key: ## Make the key that signs your images' updates
	$(NEED) openssl
	@appliance/make-key.sh '$(UPDATE_KEY)'

image: $(YOCTO_TOOLS)/.installed ## Build the Yocto image and its update; needs about 100 GB (MACHINE=, WIFI_LICENCE=accepted)
	@$(if $(WIFI),,echo '$(NO_WIFI)')
	MAVSEC_VERSION=$(IMAGE_VERSION) MAVSEC_KEY=$(KEY) KAS_TARGET='mavsec-image$(if $(KEY), mavsec-bundle)' \
		KAS_MACHINE=$(MACHINE) KAS_WORK_DIR=$(abspath $(IMAGES)/yocto) sh -c \
		'mkdir -p "$$KAS_WORK_DIR" && $(YOCTO_TOOLS)/bin/kas build kas.yml$(if $(WIFI),:layers/wifi-licence.yml)'
	@ls $(IMAGES)/yocto/build/tmp/deploy/images/$(MACHINE)/mavsec-*-$(MACHINE).*
	@$(if $(WIFI),,echo '$(NO_WIFI)')
	@$(if $(KEY),,echo '$(NO_KEY)')

image-debian: $(DEBIAN)/root.done ## Build a Raspberry Pi's card and its update from Debian's packages
	$(NEED) $(CARD_TOOLS) zstd
	$(AS_ROOT) appliance/debian/make-card.sh $(DEBIAN) $(DEBIAN_IMAGE) $(IMAGE_VERSION) $(KEY)
	zstd --quiet --force -T0 -9 --long $(DEBIAN_IMAGE).img
	@ls -lh $(DEBIAN_IMAGE).img.zst $(if $(KEY),$(DEBIAN_IMAGE).raucb)
	@$(if $(KEY),,echo '$(NO_KEY)')

test-image: $(TESTED)/mavsec-debian.img ## Boot the Debian image in QEMU, update it, and cut its power
	$(NEED) qemu-system-arm mtools openssh-client e2fsprogs
	$(BIN)/pytest --verbose --timeout=3600 --override-ini=python_files='boot_*.py' tests/appliance/qemu $(ARGS)
	$(if $(ARGS),,$(RECORD) cat $(IMAGES)/test/figures.md)

test-yocto-imports: $(WRYNOSE)/.installed ## Import and run everything with only the Yocto image's libraries
	rm -rf $(WRYNOSE)/dist
	$(BIN)/python -m build --sdist --no-isolation --outdir $(WRYNOSE)/dist . >/dev/null
	$(WRYNOSE)/bin/python -m pip install --quiet --no-deps --force-reinstall $(WRYNOSE)/dist/*.tar.gz
	$(WRYNOSE)/bin/python -I layers/check_imports.py

test-yocto-versions: test-yocto-imports $(WRYNOSE)/test-tools/.installed ## Run the gateway's tests with the Yocto image's libraries
	$(MAKE) $(TEST_NEEDS)
	PYTHONPATH=$(abspath $(WRYNOSE))/test-tools \
		$(WRYNOSE)/bin/python -m pytest $(or $(ARGS),--numprocesses 2 --dist loadfile tests/gateway)

# With --no-deps, since pip would add what the recipes leave out.
$(WRYNOSE)/.installed: layers/wrynose-versions.txt | $(SETUP)
	rm -rf $(WRYNOSE)
	if python3.14 -V >/dev/null 2>&1; then python3.14 -m venv $(WRYNOSE); \
	else micromamba create --quiet --yes --prefix $(abspath $(WRYNOSE)) --channel conda-forge python=3.14 pip; fi
	$(WRYNOSE)/bin/python -m pip install --quiet --no-deps --requirement=$<
	@touch $@

# In a folder of their own, so that what they bring cannot hide a missing library.
$(WRYNOSE)/test-tools/.installed: tests/gateway/web/requirements.txt $(WRYNOSE)/.installed
	rm -rf $(@D)
	$(WRYNOSE)/bin/python -m pip install --quiet --target=$(@D) --constraint=layers/wrynose-versions.txt \
		--requirement=$< httpx psutil pytest pytest-timeout pytest-xdist
	@touch $@

appliance-needs: $(YOCTO_TOOLS)/.installed
	$(NEED) $(CARD_TOOLS) openssh-client systemd udev

lint-appliance: $(YOCTO_TOOLS)/.installed
	$(NEED) shellcheck
	shellcheck appliance/*.sh appliance/debian/*.sh
	$(YOCTO_TOOLS)/bin/python layers/check_kas.py kas.yml layers/wifi-licence.yml
	$(YOCTO_TOOLS)/bin/oelint-adv --quiet --jobs 1 --release wrynose --mode all \
		--extra-layer core openembedded-layer meta-python networking-layer yocto \
		--constantmods +layers/oelint-constants.json --suppress oelint.vars.homepageping \
		--suppress oelint.var.suggestedvar --suppress oelint.var.bbclassextend \
		$$(find layers/meta-mavsec -name '*.bb' -o -name '*.bbappend' -o -name '*.conf')

$(YOCTO_TOOLS)/.installed: layers/requirements.txt | $(SETUP)
	$(PYTHON) -m venv $(YOCTO_TOOLS)
	$(YOCTO_TOOLS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(DEBIAN)/root.tar: $(addprefix appliance/debian/,bootstrap.sh packages.txt initramfs-modules.txt)
	$(NEED) mmdebstrap arch-test qemu-user-static debian-archive-keyring
	$(AS_ROOT) appliance/debian/with-arm64.sh appliance/debian/bootstrap.sh $(DEBIAN)

$(DEBIAN)/tryboot.ko: $(DEBIAN)/root.tar appliance/debian/make-module.sh $(wildcard appliance/debian/tryboot/*)
	$(AS_ROOT) appliance/debian/with-arm64.sh appliance/debian/make-module.sh $(DEBIAN)

$(DEBIAN)/base.done: $(DEBIAN)/root.tar $(addprefix appliance/debian/,add-libraries.sh common.sh requirements.txt) | $(SETUP)
	$(AS_ROOT) appliance/debian/add-libraries.sh $(DEBIAN)

$(DEBIAN)/root.done: $(DEBIAN)/base.done $(DEBIAN)/tryboot.ko pyproject.toml $(IN_IMAGE) | $(SETUP)
	$(NEED) gcc-aarch64-linux-gnu libc6-dev-arm64-cross device-tree-compiler kmod systemd
	$(AS_ROOT) appliance/debian/add-mavsec.sh $(DEBIAN)
	$(AS_ROOT) touch $@

# The tests have a key and a card of their own, so that neither can be taken for the builder's.
$(TESTED)/mavsec-debian.img: $(DEBIAN)/root.done
	$(NEED) $(CARD_TOOLS)
	test -e $(TESTED)/key/key.pem || appliance/make-key.sh $(TESTED)/key >/dev/null
	$(AS_ROOT) appliance/debian/make-card.sh $(DEBIAN) $(basename $@) $(IMAGE_VERSION) $(TESTED)/key
