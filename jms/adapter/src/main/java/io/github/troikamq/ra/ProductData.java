package io.github.troikamq.ra;

import jakarta.resource.spi.ManagedConnectionMetaData;
import java.util.Objects;

/** What a server may log about a pooled connection. */
final class ProductData implements ManagedConnectionMetaData {
    private final String user;

    ProductData(String user) {
        this.user = user;
    }

    @Override
    public String getEISProductName() {
        return "Troika";
    }

    @Override
    public String getEISProductVersion() {
        return Objects.toString(ProductData.class.getPackage().getImplementationVersion(), "");
    }

    /** Returns 0, which says that the limit is not known. It is the channel's MAXINST. */
    @Override
    public int getMaxConnections() {
        return 0;
    }

    @Override
    public String getUserName() {
        return user;
    }
}
