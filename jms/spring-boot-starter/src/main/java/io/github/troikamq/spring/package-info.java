/**
 * Gives a Spring Boot application a connection factory from its {@code troika.jms.*} properties, and from the
 * {@code ibm.mq.*} ones of IBM's starter. A property that is not understood stops the application and is named, since
 * passing over it could change where it connects or how safely.
 */
package io.github.troikamq.spring;
