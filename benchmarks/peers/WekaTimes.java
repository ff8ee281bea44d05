// Times Weka at its defaults, and prints seconds. The target is each file's last column.
//   m5p FILE          the median of warmed-up M5P fits
//   study TRAIN TEST  its nine models on the first 1, 2, … inputs, predicting both parts

import java.io.File;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.classifiers.SingleClassifierEnhancer;
import weka.classifiers.meta.AdditiveRegression;
import weka.classifiers.meta.Bagging;
import weka.classifiers.meta.RandomCommittee;
import weka.classifiers.meta.RandomSubSpace;
import weka.classifiers.trees.M5P;
import weka.classifiers.trees.RandomForest;
import weka.core.Instances;
import weka.core.converters.CSVLoader;

public class WekaTimes {
    public static void main(String[] arguments) throws Exception {
        Instances train = load(arguments[1]);
        System.out.println(arguments[0].equals("m5p") ? m5p(train) : study(train, load(arguments[2])));
    }

    static Instances load(String path) throws Exception {
        CSVLoader loader = new CSVLoader();
        loader.setSource(new File(path));
        Instances data = loader.getDataSet();
        data.setClassIndex(data.numAttributes() - 1);
        return data;
    }

    static double m5p(Instances data) throws Exception {
        for (long warm = System.nanoTime() + 5_000_000_000L; System.nanoTime() < warm; ) {
            new M5P().buildClassifier(data);
        }
        double[] times = new double[7];
        for (int i = 0; i < times.length; i++) {
            long started = System.nanoTime();
            new M5P().buildClassifier(data);
            times[i] = (System.nanoTime() - started) / 1e9;
        }
        Arrays.sort(times);
        return times[times.length / 2];
    }

    static double study(Instances train, Instances test) throws Exception {
        long started = System.nanoTime();
        for (int inputs = 1; inputs < train.numAttributes(); inputs++) {
            Instances[] parts = {first(inputs, train), first(inputs, test)};
            Classifier[] models = {
                new M5P(), new RandomForest(),
                around(new Bagging(), new M5P()), around(new Bagging(), new RandomForest()),
                around(new RandomSubSpace(), new M5P()), around(new RandomSubSpace(), new RandomForest()),
                around(new RandomCommittee(), new RandomForest()),
                around(new AdditiveRegression(), new M5P()), around(new AdditiveRegression(), new RandomForest()),
            };
            for (Classifier model : models) {
                model.buildClassifier(parts[0]);
                for (Instances part : parts) {
                    for (var row : part) model.classifyInstance(row);
                }
            }
        }
        return (System.nanoTime() - started) / 1e9;
    }

    static Classifier around(SingleClassifierEnhancer hybrid, Classifier learner) {
        hybrid.setClassifier(learner);
        return hybrid;
    }

    static Instances first(int inputs, Instances data) {
        Instances copy = new Instances(data);
        while (copy.numAttributes() > inputs + 1) copy.deleteAttributeAt(inputs);
        return copy;
    }
}
