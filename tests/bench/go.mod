module github.com/troika-mq/troika/tests/bench

go 1.26.8

require (
	github.com/Azure/go-amqp v1.7.0
	github.com/nats-io/nats.go v1.56.0
	github.com/rabbitmq/amqp091-go v1.17.0
	github.com/troika-mq/troika v0.0.0
	golang.org/x/sys v0.51.0
)

require (
	github.com/klauspost/compress v1.20.0 // indirect
	github.com/nats-io/nkeys v0.4.16 // indirect
	github.com/nats-io/nuid v1.0.1 // indirect
	golang.org/x/crypto v0.58.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/troika-mq/troika => ../..
