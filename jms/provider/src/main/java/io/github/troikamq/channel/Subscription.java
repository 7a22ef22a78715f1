package io.github.troikamq.channel;

/** The terms of a subscription. With only a topic, it is one that ends when its handle is closed. */
public final class Subscription {
    /** The topic string, in which a level that is + stands for any one level, and # for any number. */
    public String topic;
    /** Limits the subscription to the publications for which it is true. Null or empty selects all. */
    public String selector;
    /** Needed to be durable or shared. A subscription that has this name already is resumed. */
    public String name;
    /** Keeps the subscription, and its persistent messages, until it is unsubscribed. */
    public boolean durable;
    /** Lets others that say so have it open too. Each message goes to one of them. */
    public boolean shared;
    /** Deletes an unused subscription that has this name and other terms, with its messages. */
    public boolean replace;
}
