package io.github.troikamq.ra;

import jakarta.resource.spi.ConnectionRequestInfo;
import java.util.Objects;

/** The user and password that a connection was asked for with. A null user stands for the factory's own. */
final class Login implements ConnectionRequestInfo {
    final String user;
    final String password;

    Login(String user, String password) {
        this.user = user == null || user.isEmpty() ? null : user;
        this.password = this.user == null ? null : password;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Login && Objects.equals(user, ((Login) other).user)
                && Objects.equals(password, ((Login) other).password);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(user);
    }
}
