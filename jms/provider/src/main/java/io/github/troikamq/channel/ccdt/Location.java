package io.github.troikamq.channel.ccdt;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Base64;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a table is: a path, or a file, http or https URL. A jar URL names one on the class path. */
final class Location {
    private static final int TIMEOUT_MILLIS = 10_000;
    private static final Pattern SCHEME = Pattern.compile("([A-Za-z]+)://|(?i:(file|jar(?=:file:|:nested:))):");

    private final String text;
    private final String scheme;

    /** Marks a web server that gave no answer about a table. */
    static final class UnreachableException extends IOException {
        private static final long serialVersionUID = 1L;

        UnreachableException(String what) {
            super("the server is not available: " + what);
        }
    }

    Location(String text) {
        this.text = text;
        Matcher start = SCHEME.matcher(text);
        scheme = start.lookingAt() ? start.group(start.group(1) != null ? 1 : 2).toLowerCase(Locale.ROOT) : "";
    }

    boolean isWeb() {
        return "http".equals(scheme) || "https".equals(scheme);
    }

    /** Returns the bytes, up to one more than a table may have. */
    byte[] read() throws IOException {
        try {
            if (isWeb()) {
                return download();
            }
            if ("jar".equals(scheme)) {
                return readAll(URI.create(text).toURL().openStream());
            }
            if (!scheme.isEmpty() && !"file".equals(scheme)) {
                throw new IOException(scheme + " is not supported: use a path, or a file, http or https URL");
            }
            Path path = path();
            if (!Files.isRegularFile(path)) {
                throw new IOException(Files.exists(path) ? "it is not a regular file" : "there is no such file");
            }
            return readAll(Files.newInputStream(path));
        } catch (AccessDeniedException e) {
            throw new IOException("permission denied", e);
        } catch (IllegalArgumentException e) {
            throw new IOException("it is not a valid path or URL"); // the cause would show a URL's password
        }
    }

    private static byte[] readAll(InputStream stream) throws IOException {
        try (stream) {
            return stream.readNBytes(Table.MAX_SIZE + 1);
        }
    }

    /** Takes file:///a, file:/a, file://localhost/a, file:///C:/a and, as scripts write it, file://./a. */
    private Path path() {
        if (scheme.isEmpty()) {
            return Paths.get(text);
        }
        String path = text.substring("file:".length()).replaceFirst("^//(localhost(?=/))?", "")
                .replaceFirst("^/(?=[A-Za-z]:)", "").replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25");
        return Paths.get(URLDecoder.decode(path, StandardCharsets.UTF_8));
    }

    private byte[] download() throws IOException {
        URI uri = URI.create(text);
        HttpURLConnection web = (HttpURLConnection) uri.toURL().openConnection();
        web.setConnectTimeout(TIMEOUT_MILLIS);
        web.setReadTimeout(TIMEOUT_MILLIS);
        web.setUseCaches(false);
        if (uri.getUserInfo() != null) {
            web.setInstanceFollowRedirects(false); // the password is for this server alone
            web.setRequestProperty("Authorization",
                    "Basic " + Base64.getEncoder().encodeToString(uri.getUserInfo().getBytes(StandardCharsets.UTF_8)));
        }
        int status;
        try {
            status = web.getResponseCode();
            if (status == HttpURLConnection.HTTP_OK) {
                return readAll(web.getInputStream());
            }
        } catch (IOException e) {
            throw new UnreachableException(e.toString());
        } finally {
            web.disconnect();
        }
        if (status >= HttpURLConnection.HTTP_INTERNAL_ERROR) {
            throw new UnreachableException("it answers " + status);
        }
        throw new IOException("the server answers " + status);
    }

    /** Returns the location without the password or token that a URL may hold. */
    @Override
    public String toString() {
        return scheme.isEmpty() || "file".equals(scheme) ? text : text.replaceAll("(?<=://).*@|\\?.*", "");
    }
}
