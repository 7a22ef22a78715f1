/**
 * The resource adapter, which puts the JMS provider under an application server's pools, threads and transactions.
 *
 * <p>A message leaves its queue only in the transaction that delivers it, or after the bean has returned. A transaction
 * manager is told that a branch is unknown only when every queue manager that could have it has said so. A handle that
 * has been closed cannot reach the pooled session behind it.
 */
package io.github.troikamq.ra;
