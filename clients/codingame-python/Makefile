-include local.mk
NINEFOLD ?= ninefold
NINEFOLD_PYTHON ?= python3
RULES ?= uttt-codingame

.PHONY: bot run check dist lint clean

bot: export LAUNCH = exec $(NINEFOLD_PYTHON) "$$(dirname "$$0")/bot.py" "$$@"
bot:
	printf '#!/bin/sh\n%s\n' "$$LAUNCH" > bot
	chmod +x bot

run: bot
ifdef NINEFOLD_TOKEN
	$(NINEFOLD) connect codingame:./bot --rules $(RULES)
else
	$(NINEFOLD) match codingame:./bot house:random --rules $(RULES) --games 10
endif

check: bot
	$(NINEFOLD) check codingame:./bot --rules $(RULES)

dist:
	mkdir -p dist
	cp bot.py dist/

lint:
	$(NINEFOLD_PYTHON) -W error -m py_compile bot.py

clean:
	rm -rf bot dist __pycache__
