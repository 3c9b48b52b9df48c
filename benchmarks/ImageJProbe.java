// ImageJ's side of fidelity.py: `make FOLDER` saves test files, and `read FILE...` describes files.

import ij.*;
import ij.gui.*;
import ij.io.FileSaver;
import ij.measure.Calibration;
import ij.process.*;
import java.awt.Color;
import java.awt.geom.Rectangle2D;
import java.util.*;

public class ImageJProbe {
    public static void main(String[] words) {
        if (words[0].equals("make")) make(words[1] + "/imagej-");
        else for (int i = 1; i < words.length; i++) System.out.println(describe(IJ.openImage(words[i])));
        System.exit(0);
    }

    static ImagePlus ramp(int bits, int planes) {
        ImagePlus image = IJ.createImage("ramp", 48, 40, planes, bits);
        for (int n = 1; n <= planes; n++) {
            ImageProcessor plane = image.getStack().getProcessor(n);
            for (int i = 0; i < 48 * 40; i++) plane.setf(i, 100 + i % 48 + 5 * n);
            image.getStack().setSliceLabel("Färbung " + n, n);
        }
        Calibration scale = image.getCalibration();
        scale.setUnit("µm");
        scale.pixelWidth = 0.25;
        scale.pixelHeight = scale.pixelDepth = 0.5;
        scale.xOrigin = 7;
        scale.yOrigin = 3;
        return image;
    }

    static void make(String start) {
        for (int bits : new int[] {8, 16, 32}) {
            ImagePlus inverted = ramp(bits, 1);
            inverted.getProcessor().invertLut();
            new FileSaver(inverted).saveAsTiff(start + "inverted" + bits + ".tif");
            ImagePlus green = ramp(bits, 3);
            green.getProcessor().setLut(LUT.createLutFromColor(Color.green));
            new FileSaver(green).saveAsTiff(start + "green" + bits + ".tif");
            ImagePlus hyper = ramp(bits, 12);
            hyper.setDimensions(3, 2, 2);
            new FileSaver(new CompositeImage(hyper, IJ.COMPOSITE)).saveAsTiff(start + "hyper" + bits + ".tif");
        }
        new FileSaver(ramp(24, 2)).saveAsTiff(start + "rgb.tif");
        ImagePlus marked = ramp(16, 1);
        float[] xs = {3.5f, 20.25f, 11f}, ys = {4f, 6.5f, 30f};
        Roi[] rois = {
            new Roi(2, 4, 10, 6), new Roi(2.5, 4.5, 10.25, 6), new OvalRoi(6, 8, 20, 12),
            new Line(1.5, 2, 30, 21), new Arrow(4, 5, 20, 9), new PolygonRoi(xs, ys, Roi.POLYGON),
            new PolygonRoi(new int[] {2, 12, 8}, new int[] {4, 6, 20}, 3, Roi.POLYLINE),
            new PointRoi(xs, ys), new EllipseRoi(5, 5, 30, 20, 0.5), new RotatedRectRoi(5, 9, 30, 20, 6),
            new ShapeRoi(new OvalRoi(2, 2, 12, 12)).or(new ShapeRoi(new Roi(20, 20, 8, 6))),
        };
        marked.setOverlay(new Overlay());
        for (Roi roi : rois) marked.getOverlay().add(roi);
        marked.setRoi(new OvalRoi(10, 12, 8, 6));
        marked.setProp("stain", "DAPI");
        new FileSaver(marked).saveAsTiff(start + "rois.tif");
    }

    /** JSON of what an enlargement must leave alone, with places as shares of the picture. */
    static String describe(ImagePlus image) {
        if (image == null) return "null";
        Calibration scale = image.getCalibration();
        double width = image.getWidth(), height = image.getHeight();
        List<Double> places = new ArrayList<>(List.of(scale.xOrigin / width, scale.yOrigin / height));
        List<Roi> rois = new ArrayList<>();
        if (image.getRoi() != null) rois.add(image.getRoi());
        if (image.getOverlay() != null) rois.addAll(List.of(image.getOverlay().toArray()));
        for (Roi roi : rois) {
            Rectangle2D box = roi instanceof Line ? ((Line) roi).getFloatPoints().getFloatBounds() : roi.getFloatBounds();
            if (roi instanceof TextRoi) {  // its extent depends on how the font is rendered
                int size = ((TextRoi) roi).getCurrentFont().getSize();
                box = new Rectangle2D.Double(box.getX(), box.getY(), size, size);
            }
            places.addAll(List.of(box.getMinX() / width, box.getMinY() / height, box.getMaxX() / width, box.getMaxY() / height));
        }
        List<Object> facts = new ArrayList<>(List.of(
            Arrays.toString(image.getDimensions()).split(",", 3)[2], image.getBitDepth(),
            scale.pixelDepth, image.isInvertedLut(), image.isComposite(), "" + image.getProp("stain")));
        for (LUT lut : image.getLuts()) facts.add(Arrays.hashCode(lut.getBytes()));
        List<Integer> pixels = new ArrayList<>();
        for (int n = 1; n <= image.getStackSize(); n++) {
            if (image.getStackSize() > 1) facts.add(image.getStack().getSliceLabel(n));
            pixels.add(Arrays.deepHashCode(image.getStack().getProcessor(n).getFloatArray()));
        }
        return String.format("{\"unit\": \"%s\", \"facts\": \"%s\", \"pixels\": %s, \"field\": %s, \"places\": %s}",
            scale.getUnit(), facts.toString().replaceAll("\\s", " "), pixels, List.of(width * scale.pixelWidth, height * scale.pixelHeight), places);
    }
}
