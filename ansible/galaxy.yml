---
namespace: troika
name: mq
version: 2.1.0
readme: README.md
authors:
  - The Troika authors
description: Installs and operates Troika queue managers.
license:
  - Apache-2.0
tags:
  - infrastructure
  - linux
  - messaging
repository: https://github.com/troika-mq/troika
