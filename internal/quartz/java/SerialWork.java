package qbench;

import org.quartz.DisallowConcurrentExecution;

/** The non-concurrent job. Quartz goes by the class's annotation, and ignores the job's row. */
@DisallowConcurrentExecution
public final class SerialWork extends Work {}
