import io.github.troikamq.jms.TroikaXAConnectionFactory;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/**
 * Runs JUnit classes for junit_test.go: {@code Rig CONNAME PATTERN CLASS...}. It reports results and asks for MQSC and
 * failovers in lines on standard output, and reads each answer from standard input. It names no type of JMS, so that
 * it serves both jars.
 */
public final class Rig extends RunListener {
    private static final BufferedReader ANSWERS = new BufferedReader(new InputStreamReader(System.in));
    private static String groupConnName;

    private boolean failed;

    public static void main(String[] args) throws Exception {
        groupConnName = args[0];
        Pattern chosen = Pattern.compile(args[1]);
        JUnitCore junit = new JUnitCore();
        junit.addListener(new Rig());
        for (String name : Arrays.copyOfRange(args, 2, args.length)) {
            Class<?> cases = Class.forName(name);
            for (Description test : Request.aClass(cases).getRunner().getDescription().getChildren()) {
                if (chosen.matcher(test.getDisplayName()).find()) {
                    junit.run(Request.aClass(cases).filterWith(test));
                }
            }
        }
        System.exit(0);
    }

    /** Returns a factory for the channel that the Go rig opens. */
    static TroikaXAConnectionFactory factory(String connName) throws Exception {
        TroikaXAConnectionFactory factory = new TroikaXAConnectionFactory();
        factory.setConnectionNameList(connName);
        factory.setChannel("APP.SVRCONN");
        return factory;
    }

    static TroikaXAConnectionFactory factory() throws Exception {
        return factory(groupConnName);
    }

    /** Runs a command, which must succeed, and returns its output on one line. */
    static String mqsc(String command) {
        return ask("MQSC " + command);
    }

    /** Kills the active instance, and returns when all three are in sync again. */
    static void failOver() {
        ask("FAILOVER");
    }

    private static synchronized String ask(String request) {
        System.out.println(request);
        try {
            return ANSWERS.readLine();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void testFailure(Failure failure) {
        failed = true;
        String trace = failure.getTrace().lines().filter(line -> !line.matches(".*at (org.junit|java.base).*"))
                .limit(20).map(String::trim).collect(Collectors.joining("\t"));
        System.out.println("FAIL " + name(failure.getDescription()) + " " + trace);
    }

    @Override
    public void testFinished(Description test) {
        if (!failed) {
            System.out.println("PASS " + name(test));
        }
        failed = false;
    }

    private static String name(Description test) {
        return test.getClassName().replaceAll(".*\\.", "") + "." + test.getMethodName();
    }
}
